# shellcheck shell=bash disable=SC2154 # .ci/run sources this, and sets root and work

# first_block LANGUAGE PAGE
first_block() { sed -n "/^\`\`\`$1\$/,/^\`\`\`\$/{/^\`\`\`\$/q; /^\`\`\`/!p}" "$2"; }

# The manual's recipe as it stands, on the manual's C++ program. Ninja is the generator that needs
# every byproduct named.
build_inside_cmake() {
    local project=$work/cmake-project
    rm -rf "$project" && mkdir -p "$project"
    first_block cmake docs/building.md >"$project/CMakeLists.txt"
    first_block cpp docs/cpp.md >"$project/app.cpp"
    make -C build -s dist >/dev/null
    cp build/duosort-*.tar.gz "$project"
    cd "$project" || return
    export CFLAGS=-O0
    { cmake -G Ninja -B build && cmake --build build; } >log 2>&1 || { tail -n 50 log && return 1; }
    build/app
}

# `make check` has run duosort.hpp under gcc as C++17. This adds clang, C++20 and the CMake recipe.
stage_languages() {
    local strict=(-Iinclude -fsyntax-only -Wall -Wextra -Wpedantic -Werror -std=c++20)
    g++ "${strict[@]}" tests/languages/ranges.cpp
    (cd build && srcdir=.. CXX=clang++ ../tests/languages/cpp.sh) >"$work/clang++.log" 2>&1 ||
        { cat "$work/clang++.log" && return 1; }
    build_inside_cmake
}

stages+=(languages)
packages+=(ninja-build)
