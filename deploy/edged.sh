#!/bin/sh
# Installed as /usr/local/bin/edged. Root finds the broker's password where the service is handed it from.
[ -r /etc/edged/credentials ] && export CREDENTIALS_DIRECTORY=/etc/edged/credentials
exec /opt/edged/current/bin/edged "$@"
