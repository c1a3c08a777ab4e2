# Names the failures and the regressions that have not been told, and the tasks that were not done.

function tell(name, text) {
    name = decode(name)
    gsub(/[\001-\037\177]/, " ", name)
    print "profile-archive: " name ": " text
}

$1 ~ /^told / {
    told[$2, $3] = 1
    next
}

{
    tried[$1] = 1
    if (signature[$1] != $2 && signature[$1] != "none" && passed_over[$1] != $2) {
        tell($3, "it was not done, and is left for next time")
        has_failed = 1
    }
}

END {
    find_bases()
    for (i = 1; i <= run_count; i++) {
        key = keys[i]
        if (outcome[key] != "ok" && (key in tried || !((key, signature[key]) in told))) {
            tell(run[key], reason[key])
            has_failed = 1
        } else if (key in base && !is_compared(key)) {
            tell(run[key], "it was not compared, and is left for next time")
            has_failed = 1
        } else if (ENVIRON["IS_GATE"] != "" && key in base && regressed[key] == "yes" &&
                   !((key, compared[key]) in told)) {
            tell(run[key], change[key])
            has_tripped = 1
        }
    }
    exit has_failed ? 1 : has_tripped ? 3 : 0
}
