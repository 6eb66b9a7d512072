# Installs this copy of edged on every board, or upgrades it:
#   ansible-playbook -i inventory.yml deploy/ansible/deploy.yml
- name: Reach
  ansible.builtin.import_playbook: parts/reach.yml

- name: Install or upgrade
  hosts: boards
  gather_facts: false
  become: true
  vars:
    ansible_pipelining: true
    own_config: "{{ inventory_dir }}/boards/{{ inventory_hostname }}"
    files: # for each option of install.sh, where its file or folder lies on this machine
      config: "{{ edged_config | default(own_config if own_config is directory else '') }}"
      models: "{{ edged_models | default('') }}"
      gpu-runtime: "{{ edged_gpu_runtime | default('') }}"
  tasks:
    - name: Pass over a board that is down
      ansible.builtin.meta: end_host
      when: contact is unreachable

    - name: Make a folder on the board
      ansible.builtin.tempfile:
        path: /var/tmp
        prefix: edged-
        state: directory
      register: staging
      changed_when: false

    - name: Deploy from that folder
      block:
        # One archive, since Ansible takes a round trip for every file that it copies.
        - name: Pack this copy of edged
          ansible.builtin.shell:
            cmd: tar --exclude=__pycache__ -czf - pyproject.toml README.md LICENSE edged deploy systemd | base64
            chdir: "{{ playbook_dir }}/../.."
          environment:
            COPYFILE_DISABLE: "1" # or macOS adds a ._ file for each
          register: packed
          changed_when: false
          failed_when: packed.stderr != ''
          delegate_to: localhost
          become: false
          run_once: true

        - name: Unpack it on the board
          ansible.builtin.shell:
            cmd: base64 --decode | tar --no-same-owner -xzf -
            stdin: "{{ packed.stdout }}"
            chdir: "{{ staging.path }}"
          changed_when: false
          no_log: true # or the whole archive would stand in the board's journal

        - name: Copy the board's own files
          ansible.builtin.copy:
            src: "{{ [inventory_dir, item.value | expanduser] | path_join | normpath }}"
            dest: "{{ staging.path }}/{{ item.key }}/"
            mode: "0600"
          loop: "{{ files | dict2items | selectattr('value') }}"
          changed_when: false
          diff: false

        - name: Hand over the broker's password
          ansible.builtin.command:
            argv: [dd, "of={{ staging.path }}/password"]
            stdin: "{{ edged_mqtt_password }}"
          changed_when: false
          no_log: true
          when: edged_mqtt_password is defined

        - name: Run install.sh
          ansible.builtin.shell:
            cmd: >-
              deploy/install.sh
              {% for option, path in files.items() if path %} --{{ option }} {{ option }}/* {% endfor %}
              {{ '--mqtt-password-file password' if edged_mqtt_password is defined else '' }}
              {{ edged_options | default([]) | map('quote') | join(' ') }}
            chdir: "{{ staging.path }}"
          register: installed
          changed_when: "'up to date' not in installed.stdout"

        - name: Finish
          ansible.builtin.set_fact:
            finished: true

      always:
        - name: Remove the folder
          ansible.builtin.file:
            path: "{{ staging.path }}"
            state: absent
          changed_when: false

- name: Report
  ansible.builtin.import_playbook: parts/report.yml
