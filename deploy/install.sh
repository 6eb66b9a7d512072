#!/usr/bin/env bash
# Installs, upgrades or removes edged on this board. Whatever fails, the board is left running what it ran.
set -euo pipefail

usage() {
    cat <<'END'
Usage: sudo deploy/install.sh [OPTION]...

Installs edged as a service, or upgrades it and keeps the configuration and the gallery.

  --mosquitto                install an MQTT broker on this board, with a login
  --open-console             open the web page to the home network, and show its link
  --config PATH              use this configuration file, or this folder's files
  --camera NAME=SOURCE       run a further camera, as edged@NAME.service
  --mqtt-password-file FILE  log in to the broker with the password in FILE
  --models FOLDER            take the makers' network files from FOLDER
  --gpu-runtime WHEEL        use this build of onnxruntime-gpu from now on
  --uninstall                remove edged, but keep the configuration and the gallery
  --purge                    remove edged, the configuration and the gallery
END
}

readonly PREFIX=/opt/edged ETC=/etc/edged STATE=/var/lib/edged CACHE=/var/cache/edged
readonly UNITS=/etc/systemd/system COMMAND=/usr/local/bin/edged PASSWORD=$ETC/credentials/mqtt_password
readonly PYTHON=/usr/bin/python3 # the unit hides any Python under /home
readonly SETTLE_S=5              # a daemon that dies this soon after READY counts as not ready

say() { printf '%s\n' "$@" >&2; }
fail() { say "$@" && exit 1; }
refuse() { say "$1 See --help." && exit 2; }

read_options() {
    action=deploy config='' password_file='' models='' gpu_wheel='' mosquitto='' open_console='' cameras=()
    while (($#)); do
        case $1 in
        --config=* | --camera=* | --mqtt-password-file=* | --models=* | --gpu-runtime=*)
            set -- "${1%%=*}" "${1#*=}" "${@:2}"
            continue
            ;;
        --config | --camera | --mqtt-password-file | --models | --gpu-runtime)
            [[ ${2:-} ]] || refuse "$1 needs a value."
            read_value "$1" "$2"
            shift
            ;;
        --mosquitto) mosquitto=$1 ;;
        --open-console) open_console=$1 ;;
        --uninstall) [[ $action == purge ]] || action=uninstall ;;
        --purge) action=purge ;;
        -h | --help) usage && exit ;;
        *) refuse "Unknown option ${1%%=*}." ;;
        esac
        shift
    done
}

read_value() {
    if [[ $1 == --camera ]]; then
        [[ $2 == ?*=?* ]] || refuse "--camera takes NAME=SOURCE, as in kitchen=/dev/video2."
        cameras+=("--camera=$2")
        return
    fi
    [[ -e $2 ]] || refuse "$1: $2 does not exist."
    case $1 in
    --config)
        [[ ! -d $2 || -f $2/config.yaml ]] || refuse "--config: the folder $2 has no config.yaml."
        config=$2
        ;;
    --mqtt-password-file) password_file=$2 ;;
    --models) models=$2 ;;
    --gpu-runtime) gpu_wheel=$2 ;;
    esac
}

check_board() {
    ((EUID == 0)) || fail "Run this with sudo."
    [[ -d /run/systemd/system ]] || fail "This system does not run systemd. Use pip install, then edged run."
    [[ $(getconf LONG_BIT) == 64 ]] || fail "ONNX Runtime needs a 64-bit system. Flash the 64-bit image."
    "$PYTHON" -c 'import sys; sys.exit(sys.version_info < (3, 10))' ||
        fail "edged needs Python 3.10 or newer. Flash Pi OS Bookworm, JetPack 6, or something later."
    exec {lock}>/run/edged-install.lock
    flock --nonblock "$lock" || fail "Another install.sh is running. Wait for it to end."
}

prepare_system() {
    if [[ $mosquitto && ! -e /etc/mosquitto/conf.d/edged.conf ]] && command -v mosquitto >/dev/null; then
        say "Mosquitto was installed before, and is left as it is. If it wants a login, set mqtt.username" \
            "and pass --mqtt-password-file."
        mosquitto=''
    fi
    if ! "$PYTHON" -c 'import ensurepip' 2>/dev/null; then
        apt-get -qq update
        DEBIAN_FRONTEND=noninteractive apt-get -qq install python3-venv >/dev/null
    fi
    getent passwd edged >/dev/null ||
        useradd --system --user-group --home-dir "$STATE" --shell /usr/sbin/nologin edged
    for group in video render; do
        if getent group "$group" >/dev/null; then usermod --append --groups "$group" edged; fi
    done
    install -d -m 755 "$PREFIX/releases" "$ETC"
    install -d -m 700 "$ETC/credentials"
    install -d -m 700 -o edged -g edged "$STATE"
}

# --- Releases: one virtual environment for each version, with /opt/edged/current linking to the one in use

source_files() {
    (cd "$source" && find pyproject.toml README.md LICENSE edged deploy systemd \
        \( -name __pycache__ -o -path deploy/ansible \) -prune -o -type f -print0 | LC_ALL=C sort -z)
}

# Prints the .dist-info of the GPU runtime to use: the one given, the one in use, or the system's.
find_gpu_runtime() {
    local lib found
    lib=lib/$(basename "$(realpath "$PYTHON")")
    found=({"$work/gpu","$PREFIX/current/$lib/site-packages","/usr/local/$lib/dist-packages"}/onnxruntime_gpu-*.dist-info)
    echo "${found[0]:-}"
}

build_release() {
    local gpu_runtime fingerprint
    if [[ $gpu_wheel ]]; then
        "$PYTHON" -m venv "$work/pip"
        "$work/pip/bin/pip" install --quiet --no-deps --target "$work/gpu" "$gpu_wheel"
    fi
    gpu_runtime=$(find_gpu_runtime)
    [[ ! $gpu_wheel || $gpu_runtime == "$work"/* ]] || fail "$gpu_wheel is not a wheel of onnxruntime-gpu."
    fingerprint=$({
        realpath "$PYTHON"
        source_files | (cd "$source" && xargs -0 sha256sum)
        [[ ! $gpu_runtime ]] || grep '\.so' "$gpu_runtime/RECORD"
    } | sha256sum)
    release=$PREFIX/releases/${fingerprint:0:12}
    [[ ! -e $release/complete ]] || return 0

    say "Building the Python environment, which takes a few minutes."
    rm -rf "$release"
    mkdir -p "$release/source"
    source_files | (cd "$source" && xargs -0 cp --parents --no-preserve=mode --target-directory "$release/source")
    chmod +x "$release"/source/deploy/*.sh
    TMPDIR=$work "$release/source/deploy/environment.sh" "$PYTHON" "$release" "$gpu_runtime" ||
        fail "pip could not build the environment. Check the network, the clock and the free disk space."
    sync --file-system "$release" # a power cut must not leave a half-written release marked as complete
    touch "$release/complete"
}

select_release() {
    ln -sfn "$1" "$PREFIX/current"
    install -m 755 "$1/source/deploy/edged.sh" "$COMMAND"
    install -m 644 "$1/source/systemd/edged.service" "$UNITS/edged.service"
    install -m 644 "$1/source/systemd/edged.service" "$UNITS/edged@.service"
    install -m 644 -D -t "$UNITS/edged@.service.d" "$1/source/systemd/edged@.service.d/camera.conf"
    systemctl daemon-reload
}

remove_service() {
    local units
    mapfile -t units < <(enabled_units)
    ((${#units[@]} == 0)) || systemctl --quiet disable "${units[@]}"
    systemctl stop 'edged.service*' 'edged@*.service'
    systemctl reset-failed 'edged.service*' 'edged@*.service'
    rm -f "$PREFIX"/{current,started} "$COMMAND" "$UNITS"/edged{,@}.service "$UNITS/edged@.service.d/camera.conf"
    find "$UNITS" -maxdepth 1 -name edged@.service.d -empty -delete
    systemctl daemon-reload
}

# --- Configuration: config.yaml is edged.service, and each camera-NAME.yaml is edged@NAME.service

configure() {
    umask 077 # a camera's address and the broker's keys are secrets too
    if [[ -d $config ]]; then
        cp -RL "$config" "$work/given" # it may be /etc/edged itself
        rm -f "$ETC"/camera-*.yaml
        cp -R "$work/given/." "$ETC"
    elif [[ $config && ! $config -ef $ETC/config.yaml ]]; then
        cp "$config" "$ETC/config.yaml"
    elif [[ ! -e $ETC/config.yaml ]]; then
        "$release/bin/edged" config init >"$work/config.yaml"
        cp "$work/config.yaml" "$ETC"
    fi
    if [[ $password_file && ! $password_file -ef $PASSWORD ]]; then
        cp "$password_file" "$PASSWORD"
    elif [[ $mosquitto && ! -s $PASSWORD ]]; then
        "$PYTHON" -c 'import secrets; print(secrets.token_urlsafe(18))' >"$PASSWORD"
    fi
    "$release/bin/python" "$release/source/deploy/configure.py" "$ETC" "${cameras[@]}" \
        ${mosquitto:+"$mosquitto"} ${open_console:+"$open_console"}

    umask 022
    chown -R root:edged "$ETC"
    chmod -R u=rwX,g=rX,o= "$ETC"
    chmod o=rx "$ETC"
    chmod -R g= "$ETC/credentials"
}

config_files() { printf '%s\n' "$ETC/config.yaml" "$ETC"/camera-*.yaml; }
wanted_units() { config_files | sed -E 's|.*/config\.yaml$|edged.service|; s|.*/camera-(.*)\.yaml$|edged@\1.service|'; }
enabled_units() { find "$UNITS" -path '*.wants/*' \( -name edged.service -o -name 'edged@*.service' \) -printf '%f\n'; }

fetch_models() {
    local file
    for file in $(config_files); do
        "$release/bin/edged" -c "$file" config check >/dev/null
        "$release/bin/edged" -c "$file" models fetch ${models:+--from "$models"} >&2
    done
}

# --- Running

# Says whether these very files are what the services were last started with.
running_state() { { echo "$release" && find "$ETC" -type f -exec sha256sum {} + | LC_ALL=C sort; } | sha256sum; }

all_active() {
    local unit
    for unit in $(wanted_units); do systemctl --quiet is-active "$unit" || return 1; done
}

# Fails unless every camera's daemon becomes ready and stays so. Call it as a condition.
start_services() {
    local unit units started
    mapfile -t units < <(wanted_units)
    for unit in $(enabled_units); do
        [[ " ${units[*]} " != *" $unit "* ]] || continue
        systemctl --quiet disable --now "$unit"
        systemctl reset-failed "$unit*" # it may have started since its file went, and failed
    done
    systemctl --quiet enable "${units[@]}" || return 1
    systemctl restart "${units[@]}" 2>/dev/null || return 1
    started=$(systemctl show --property InvocationID "${units[@]}")
    sleep "$SETTLE_S"
    all_active && [[ $(systemctl show --property InvocationID "${units[@]}") == "$started" ]]
}

roll_back() {
    set +e
    trap '' HUP INT PIPE TERM
    cp -a "$work/etc" "$ETC.before" && rm -rf "$ETC" && mv "$ETC.before" "$ETC"
    # The broker must take the password that has just been put back.
    [[ ! $broker_changed || ! -s $PASSWORD ]] || "$release/source/deploy/mosquitto.sh" "$PASSWORD"
    [[ $switched ]] || return
    if [[ ! $previous ]]; then
        remove_service
    elif select_release "$previous" && start_services; then
        say "Went back to the version and configuration that were there before."
    else
        say "Went back to the version that was there before, which is not ready either. See journalctl -u edged."
    fi
}

clean_up() {
    [[ ! $unfinished ]] || roll_back
    rm -rf "$work"
}

report() {
    local file
    if [[ $open_console ]]; then
        for file in $(config_files); do
            "$COMMAND" -c "$file" console || true # it says so if a console is turned off
        done
    fi
    [[ ! $mosquitto ]] || say "The broker's login is edged, and its password is in $PASSWORD."
    if [[ -e /etc/nv_tegra_release && ! $(find_gpu_runtime) ]]; then
        say "This Jetson runs the networks on its CPU. To use the GPU, pass --gpu-runtime."
    fi
    say "Check the board with: sudo edged doctor" "Enrol someone with:   sudo edged enroll NAME"
}

deploy() {
    local since
    source=$(dirname "$(dirname "$(realpath "$0")")")
    previous=$(realpath -eq "$PREFIX/current" || true) unfinished='' broker_changed='' switched=''
    work=$(mktemp -d -p /var/tmp) # /tmp may lie in a small board's memory
    trap clean_up EXIT

    prepare_system
    build_release
    cp -a "$ETC" "$work/etc"
    unfinished=yes
    configure
    fetch_models
    if [[ $mosquitto ]]; then
        broker_changed=yes
        "$release/source/deploy/mosquitto.sh" "$PASSWORD"
    fi

    if [[ -e $PREFIX/started && $(<"$PREFIX/started") == "$(running_state)" ]] && all_active; then
        echo "edged is up to date."
    else
        say "Starting the service."
        switched=yes since=$(date +%s)
        select_release "$release"
        if ! start_services; then
            journalctl --no-pager --output cat --lines 12 --since "@$since" --unit edged.service --unit 'edged@*' >&2
            fail "edged did not become ready; its last lines are above."
        fi
        running_state >"$PREFIX/started"
        echo "edged is installed and running."
    fi
    unfinished=''
    find "$PREFIX/releases" -mindepth 1 -maxdepth 1 ! -samefile "$release" -exec rm -rf {} +
    report
}

remove_program() {
    remove_service
    rm -rf "$PREFIX" "$CACHE"
}

main() {
    read_options "$@"
    check_board
    umask 022
    shopt -s nullglob
    unset EDGED_CONFIG STATE_DIRECTORY PYTHONPATH
    case $action in
    deploy) deploy ;;
    uninstall)
        remove_program
        echo "edged is removed. The gallery is still in $STATE and the configuration in $ETC; --purge removes them."
        ;;
    purge)
        remove_program
        rm -rf "$STATE" "$ETC" "$UNITS"/edged{,@,@?*}.service.d
        if getent passwd edged >/dev/null; then userdel edged; fi
        echo "edged, its configuration and its gallery are removed."
        ;;
    esac
}

main "$@"
