# Gives every board the same people:  ansible-playbook -i inventory.yml deploy/ansible/sync.yml
- name: Reach
  ansible.builtin.import_playbook: parts/reach.yml

- name: Sync the galleries
  hosts: boards
  gather_facts: false
  become: true
  tasks:
    - name: Pass over a board that is down
      ansible.builtin.meta: end_host
      when: contact is unreachable

    - name: Merge
      ansible.builtin.import_tasks: parts/merge.yml

    - name: Finish
      ansible.builtin.set_fact:
        finished: true

- name: Report
  ansible.builtin.import_playbook: parts/report.yml
