# Brings the galleries to one state through the first board, which takes two imports a board and not n.
# Equal digests are no reason to skip it, since they leave out who has been forgotten.
- name: Read each gallery's digest
  ansible.builtin.command: /usr/local/bin/edged people digest
  register: before
  changed_when: false

- name: Merge into the first board, and from it into the others
  ansible.builtin.include_tasks: send.yml
  loop:
    - {senders: "{{ ansible_play_hosts[1:] }}", receivers: "{{ ansible_play_hosts[:1] }}"}
    - {senders: "{{ ansible_play_hosts[:1] }}", receivers: "{{ ansible_play_hosts[1:] }}"}
  loop_control:
    loop_var: leg

- name: Read each digest again
  ansible.builtin.command: /usr/local/bin/edged people digest
  register: after
  changed_when: after.stdout != before.stdout

- name: Check that the galleries agree
  ansible.builtin.assert:
    that: after.stdout == hostvars[ansible_play_hosts[0]].after.stdout
    fail_msg: Its gallery differs from that of {{ ansible_play_hosts[0] }}. If someone was just enrolled, run this again.
    success_msg: digest {{ after.stdout }}
