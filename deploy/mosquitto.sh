#!/usr/bin/env bash
# Installs Mosquitto for the home network, where the user edged logs in with the password in the given file.
#
#   mosquitto.sh PASSWORD_FILE
set -euo pipefail

password_file=$1
settings=/etc/mosquitto/conf.d/edged.conf
logins=/etc/mosquitto/edged.passwd

if ! command -v mosquitto >/dev/null; then
    apt-get -qq update
    DEBIAN_FRONTEND=noninteractive apt-get -qq install mosquitto mosquitto-clients >/dev/null
fi

# Typed in, since any user can read a command line. Logins that were added by hand stay.
password=$(tr -d '\r\n' <"$password_file")
[[ -e $logins ]] || install -m 600 /dev/null "$logins"
chown root: "$logins" # mosquitto_passwd and the broker each want it to be their own
printf '%s\n' "$password" "$password" | mosquitto_passwd "$logins" edged >/dev/null
chown mosquitto: "$logins"

if [[ -e $settings ]]; then
    systemctl reload-or-restart mosquitto
else
    printf '%s\n' "listener 1883" "allow_anonymous false" "password_file $logins" >"$settings"
    systemctl --quiet enable mosquitto
    systemctl restart mosquitto
fi
