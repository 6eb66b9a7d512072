# Opens every playbook. The boards that answer form the group edged_reached.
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

    - name: Carry on with those that answer
      ansible.builtin.group_by:
        key: edged_reached
      changed_when: false
      when: contact is reachable
