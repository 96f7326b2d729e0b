# The installed library and headers, as a program that uses them sees them. Sourced by `run`.

check_exported_symbols() {
    local declared
    declared=$("${c_compiler[@]}" -E -P "$root/include/weft-analysis.h" |
        grep -oP '\blibweft_\w+(?=\()' | sort)
    same "$declared" "$(nm -D --defined-only -j "$libraries/libweft-analysis.so" | sort)"
    same "$declared" "$(grep -oP '^ \K\w+' debian/libweft-analysis1.symbols | sort)"
}

strict=(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Werror)

check_headers() {
    local program=$'#include <weft-analysis.h>\n#include <weft.h>'
    "${c_compiler[@]}" "${strict[@]}" -I"$root/include" -fsyntax-only -std=c99 -x c - <<<"$program"
    "${cxx_compiler[@]}" "${strict[@]}" -I"$root/include" -fsyntax-only -std=c++11 -x c++ - \
        <<<"$program"
}

# code_block LANGUAGE: the text of the block in docs/library.md.
code_block() {
    awk -v start="\`\`\`$1" '/^```/ { is_inside = $0 == start; next } is_inside' docs/library.md
}

# The page's program, built as C and as C++, prints what the page says.
check_library_example() {
    local flags language
    read -ra flags < <(PKG_CONFIG_LIBDIR=$libraries/pkgconfig \
        pkg-config --define-variable=prefix="$root" --cflags --libs weft-analysis)
    flags+=("${strict[@]}" ${sanitizer:+"$sanitizer"})
    code_block c >"$scratch/waits.c"
    "${c_compiler[@]}" "$scratch/waits.c" -o "$scratch/waits-c" "${flags[@]}"
    "${cxx_compiler[@]}" -x c++ "$scratch/waits.c" -o "$scratch/waits-c++" "${flags[@]}"
    for language in c c++; do
        LD_LIBRARY_PATH=$libraries "$scratch/waits-$language" \
            "$share/weft/traces/demo/threads-4-run-1.weft" >"$scratch/printed"
        same "$(code_block text)" "$(cat "$scratch/printed")"
    done
}
