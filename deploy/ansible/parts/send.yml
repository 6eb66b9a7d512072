# An export is biometric data, so it passes through memory alone: no_log keeps it off the screen and out of
# the boards' journals, and pipelining keeps Ansible from writing it into a temporary file.
- name: Send galleries
  vars:
    ansible_pipelining: true
  block:
    - name: Export
      ansible.builtin.shell:
        cmd: set -o pipefail; /usr/local/bin/edged people export - | base64 --wrap=0
        executable: /bin/bash
      register: exported
      changed_when: false
      no_log: true
      when: inventory_hostname in leg.senders and leg.receivers | length > 0

    - name: Import
      ansible.builtin.shell:
        cmd: set -o pipefail; base64 --decode | /usr/local/bin/edged people import - 2>&1
        executable: /bin/bash
        stdin: "{{ hostvars[item].exported.stdout }}"
      loop: "{{ leg.senders | select('in', ansible_play_hosts) }}"
      register: imported
      changed_when: false
      failed_when: false # no_log would hide the reason, so the next task judges
      no_log: true
      when: inventory_hostname in leg.receivers

    - name: Show what each import said
      ansible.builtin.debug:
        msg: "{{ imported.results | map(attribute='stdout_lines', default=[]) | flatten }}"
      failed_when: imported.results | rejectattr('rc', 'equalto', 0) | length > 0
      when: inventory_hostname in leg.receivers and imported.results | default([]) | length > 0
