# What the scripts share. The caller sets $program and $bin first.
# shellcheck shell=sh disable=SC2154

# The programs beside the script come first, and cron's PATH may have little else.
PATH=$bin:${PATH:-}:/usr/bin:/bin
export PATH

# complain TEXT: one line on standard error, with no control characters.
complain() {
    printf '%s: %s' "$program" "$1" | LC_ALL=C tr '\000-\037\177' ' ' >&2
    echo >&2
}

fail() {
    complain "$1"
    exit 1
}

fail_usage() {
    complain "$1; see $program --help"
    exit 2
}

INTERRUPTS='HUP INT TERM'

# For a step that must not be left half done, in a subshell: the script's traps wait for its end.
ignore_interrupts() {
    # shellcheck disable=SC2086 # one word for each signal
    trap '' $INTERRUPTS
}

print_version() {
    roofline --version | sed "s/^roofline/$program/"
}

# take_value "$@": for "--name=VALUE" or "--name VALUE", sets $value, and $used to the words taken.
# shellcheck disable=SC2034
take_value() {
    case $1 in
    --*=*) value=${1#*=} used=1 ;;
    *)
        [ $# -ge 2 ] || fail_usage "$1 needs a value"
        value=$2 used=2
        ;;
    esac
}

# take_roof_option NAME: keeps $value for with_roof_options.
take_roof_option() {
    case ${1%%=*} in
    --device) device=$value ;;
    --devices) devices=$value ;;
    --peak-tflops) peak_tflops=$value ;;
    --peak-gbytes) peak_gbytes=$value ;;
    --costs) costs=$value ;;
    esac
}

device='' devices='' peak_tflops='' peak_gbytes='' costs=''

# with_roof_options PROGRAM [ARGUMENT]...
with_roof_options() {
    command=$1
    shift
    "$command" ${device:+"--device=$device"} ${devices:+"--devices=$devices"} \
        ${peak_tflops:+"--peak-tflops=$peak_tflops"} ${peak_gbytes:+"--peak-gbytes=$peak_gbytes"} \
        ${costs:+"--costs=$costs"} "$@"
}

# shellcheck disable=SC2034
ROOF_HELP="\
      --device MODEL      use this model's peaks, such as H100-SXM
      --devices FILE      read more models, or better figures, from a table
      --peak-tflops N     the compute ceiling for every type, in TFLOP/s
      --peak-gbytes N     the memory bandwidth, in GB/s
      --costs FILE        read the FLOPs and bytes of custom kernels from a table"
