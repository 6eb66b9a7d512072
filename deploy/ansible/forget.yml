# Erases one person from every board:  PERSON="Zoë" ansible-playbook -i inventory.yml deploy/ansible/forget.yml
# The name does not come by -e, which would cut it at a space and run any {{ }} in it.
- name: Reach
  ansible.builtin.import_playbook: parts/reach.yml

- name: Forget a person
  hosts: boards
  gather_facts: false
  become: true
  vars:
    ansible_pipelining: true
    typed: "{{ lookup('ansible.builtin.env', 'PERSON') }}"
    answers: "{{ ansible_play_hosts | map('extract', hostvars, 'shown') }}"
    # Boards that have not been synced can give one person id to two people, but never one uid.
    uids: >-
      {{ answers | selectattr('rc', 'equalto', 0) | map(attribute='stdout') | map('from_json')
         | map(attribute='uid') | unique }}
  tasks:
    - name: Pass over a board that is down
      ansible.builtin.meta: end_host
      when: contact is unreachable

    - name: Check that a person is named
      ansible.builtin.assert:
        that: typed | trim | length > 0
        fail_msg: Say whom to forget by putting PERSON="their name or id" before the command.
        quiet: true

    # no_log, or Ansible would write the name into each board's journal.
    - name: Look for the person
      ansible.builtin.command:
        argv: [/usr/local/bin/edged, people, show, --json, --, "{{ typed }}"]
        expand_argument_vars: false
      register: shown
      changed_when: false
      failed_when: false # no_log would hide the reason, so the next task judges
      no_log: true

    - name: Check that the board could answer
      ansible.builtin.assert:
        that: shown.rc == 0 or 'Nobody called' in shown.stderr | default('')
        fail_msg: "{{ shown.stderr | default(shown.msg, true) }}"
        quiet: true

    - name: Check that the name means one person
      ansible.builtin.assert:
        that: uids | length <= 1
        fail_msg: Different people have this name, so nobody was erased. Run sync.yml, which gives each an id.
        quiet: true

    - name: Erase the person
      ansible.builtin.command:
        argv: [/usr/local/bin/edged, people, forget, --, "{{ (shown.stdout | from_json).person }}"]
      changed_when: true
      no_log: true
      when: shown.rc == 0

    # This reaches a board that holds the person under another name, and stops old exports everywhere.
    - name: Tell every board
      ansible.builtin.import_tasks: parts/merge.yml

    - name: List who is left
      ansible.builtin.command: /usr/local/bin/edged people list --json
      register: left
      changed_when: false
      failed_when: left.rc != 0 or left.stdout | from_json | selectattr('uid', 'in', uids) | length > 0

    - name: Finish
      ansible.builtin.set_fact:
        finished: true
        known: "{{ uids | length > 0 }}"

- name: Report
  ansible.builtin.import_playbook: parts/report.yml

# Nothing is kept of a forgotten name, so a second run looks just like a misspelling, which must not pass.
- name: Judge the request
  hosts: boards
  gather_facts: false
  tasks:
    - name: Check that somebody was erased
      ansible.builtin.assert:
        that: known | bool
        fail_msg:
          - Nobody was erased, since no board that answered knows this name.
          - If an earlier run erased them, they are gone from every board that is done above.
          - "If not, check the spelling against those enrolled:
            {{ left.stdout | from_json | map(attribute='name') | join(', ') or 'nobody' }}"
        quiet: true
      run_once: true
