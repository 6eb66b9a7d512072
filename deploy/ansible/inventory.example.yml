# Copy this file into a folder of your own, with each board's configuration beside it:
#
#   inventory.yml
#   boards/hall/config.yaml
#   boards/kitchen/config.yaml
#   boards/kitchen/camera-yard.yaml
#
# A board without a folder keeps the configuration that it has. docs/several-boards.md lists the variables.
boards:
  vars:
    ansible_user: pi
    ansible_python_interpreter: /usr/bin/python3
  hosts:
    hall:
      ansible_host: hall.local
      edged_options: [--mosquitto, --open-console]
    kitchen:
      ansible_host: kitchen.local
