# Closes every playbook. A board that got through all its tasks has set the fact `finished`.
- name: Report
  hosts: boards
  gather_facts: false
  vars:
    tried: "{{ groups.boards | map('extract', hostvars) | selectattr('contact', 'defined') }}"
    unreached: "{{ tried | selectattr('contact', 'unreachable') | map(attribute='inventory_hostname') }}"
    unfinished: "{{ tried | selectattr('finished', 'undefined') | map(attribute='inventory_hostname') }}"
  tasks:
    - name: Sum up
      ansible.builtin.debug:
        msg:
          - "Done: {{ tried | map(attribute='inventory_hostname') | reject('in', unfinished) | join(', ') or 'none' }}"
          - "Failed: {{ unfinished | reject('in', unreached) | join(', ') or 'none' }}"
          - "Not reached: {{ unreached | join(', ') or 'none' }}"
      run_once: true

    - name: Fail for each board that was not reached
      ansible.builtin.fail:
        msg: Could not reach {{ inventory_hostname }}. Run this playbook again when it is back.
      when: contact is unreachable
