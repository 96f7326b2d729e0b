# The installed programs and data, and the Debian packages' lists of them. Sourced by `run`.

check_install() {
    meson install -C "$build" --no-rebuild --destdir "$stage"
    same "$root/bin/weft" "$(command -v weft)"
    local linked
    linked=$(readelf -d "$root/bin/weft" "$libraries/libweft-analysis.so")
    [[ $linked != *gtk* && $linked != *"$build"* ]]
    [[ $linked == *'soname: [libweft-analysis.so.1]'* ]]
    if $has_viewer; then weft view --help; else [ ! -e "$root/bin/weft-view" ]; fi
}

# Weft looks for its agents before it needs any privilege, so it gets past them or names them.
check_agents() {
    [ -f "$libraries/weft/libweft-jvm.so" ]
    [ -f "$libraries/weft/weft-node.cjs" ]
    local said
    said=$(weft record --jit --no-sudo -o "$scratch/none.weft" -- ./absent 2>&1 || true)
    [[ $said == weft:* && $said != *--jit* ]]
}

check_samples() {
    diff -r --exclude source traces "$share/weft/traces"
    local file
    for file in common.h demo.c packet_stats.c billing.cpp log_search.c; do
        cmp "$(find traces/source/ -name "$file")" "$share/weft/traces/source/$file"
    done
    [[ $(weft compare "$share/weft/traces/demo") == *cache_mutex* ]]
}

check_policy() {
    local annotation='//action/annotate[@key="org.freedesktop.policykit.exec.path"]'
    same "$prefix/bin/weft" \
        "$(xmllint --nonet --xpath "string($annotation)" "$share"/polkit-1/actions/*.policy)"
}

check_desktop_file() {
    local file=$share/applications/app.weft.Viewer.desktop
    same '' "$(desktop-file-validate "$file" 2>&1)"
    [ -x "$stage$(sed -n 's/^TryExec=//p' "$file")" ]
    xmllint --noout "$share/icons/hicolor/scalable/apps/$(sed -n 's/^Icon=//p' "$file").svg"
}

# Newer validators ask for a home page, which Weft does not have.
check_appstream() {
    appstreamcli validate --no-net "$share/metainfo/app.weft.Viewer.metainfo.xml" ||
        appstreamcli validate --no-net --override=url-homepage-missing=info \
            "$share/metainfo/app.weft.Viewer.metainfo.xml"
}

type_of() {
    XDG_DATA_DIRS=$scratch XDG_DATA_HOME=$scratch gio info -a standard::content-type "$1" |
        sed -n 's/.*content-type: //p'
}

check_mime_type() {
    cp -r "$share/mime" "$scratch"
    same '' "$(XDG_DATA_DIRS=$scratch update-mime-database "$scratch/mime" 2>&1)"
    cp traces/imbalance.weft "$scratch/by-magic"
    echo text >"$scratch/by-name.weft"
    same application/x-weft "$(type_of "$scratch/by-magic")"
    same application/x-weft "$(type_of "$scratch/by-name.weft")"
}

# Every installed file is in exactly one package.
check_debian_files() {
    local lists=(debian/*.install) pattern
    $has_viewer || mapfile -t lists < <(printf '%s\n' "${lists[@]}" | grep -v weft-view)
    same "$(find "$root" ! -type d | sort)" "$(
        cat "${lists[@]}" | while read -r pattern; do
            pattern=${pattern/#usr\/lib\/\*/$libraries}
            compgen -G "${pattern/#usr/$root}" | xargs -d '\n' -I {} find {} ! -type d
        done | sort
    )"
}

check_debian_control() {
    same "$(weft --version)" "$(sed -n '1s/ (\(.*\)).*/ \1/p' debian/changelog)"
    same "$(awk '$1 ~ /^build/ && $2 ~ /-dev$/ && $2 != "libc6-dev" { print $2 }' \
        scripts/install-packages | sort)" "$(grep -oP '^ \K\S+-dev\b' debian/control | sort)"
}

check_uninstall() {
    ninja -C "$build" uninstall
    same '' "$(find "$stage" ! -type d)"
}
