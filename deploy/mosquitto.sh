#!/usr/bin/env bash
# Installs Mosquitto for the home network, where the user edged logs in with the password in the given file.
#
#   mosquitto.sh PASSWORD_FILE
set -euo pipefail

password_file=$1
settings=/etc/mosquitto/conf.d/edged.conf
logins=/etc/mosquitto/edged.passwd

if [[ ! -e $settings ]] && command -v mosquitto >/dev/null; then
    echo "Mosquitto is installed already, so leave out --mosquitto. If it wants a login," >&2
    echo "set mqtt.username and pass --mqtt-password-file." >&2
    exit 1
fi

if ! command -v mosquitto >/dev/null; then
    apt-get -qq update
    DEBIAN_FRONTEND=noninteractive apt-get -qq install mosquitto mosquitto-clients >/dev/null
fi

# Hashed in a file, since any user can read a command line. Logins that were added by hand stay.
login=$(mktemp)
trap 'rm -f "$login"' EXIT
printf 'edged:%s\n' "$(tr -d '\r\n' <"$password_file")" >"$login"
mosquitto_passwd -U "$login"
[[ ! -e $logins ]] || sed '/^edged:/d' "$logins" >>"$login"
install -m 600 -o mosquitto -g mosquitto "$login" "$logins"

if [[ -e $settings ]]; then
    systemctl reload-or-restart mosquitto
else
    printf '%s\n' "listener 1883" "allow_anonymous false" "password_file $logins" >"$settings"
    systemctl --quiet enable mosquitto
    systemctl restart mosquitto
fi
