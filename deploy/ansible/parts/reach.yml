# Opens every playbook. A board that is down stays in the run, so that the report comes even if all others fail.
- name: Check the inventory
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Find the group of boards
      ansible.builtin.assert:
        that: groups.boards | default([]) | length > 0
        fail_msg: The inventory has no hosts in the group "boards". Name yours with -i.
        quiet: true

- name: Reach the boards
  hosts: boards
  gather_facts: false
  tasks:
    - name: Try each board
      ansible.builtin.ping:
      register: contact
      ignore_unreachable: true
