#!/bin/sh
# duosort.hpp sorts, draws no warning, and answers each mistake with one error in its own words.
# shellcheck source=tests/languages/setup.sh
. "${srcdir:?}/tests/languages/setup.sh"
has cpp || exit 77

build "$here/ranges.cpp" -Wpedantic -Wshadow -Wconversion -Wsign-conversion -Wundef -Wcast-qual \
    -Wold-style-cast
./program

# Each has types of its own, as a compiler reports a failed assertion once for a type.
cat >mistakes <<'END'
a contiguous range|std::list<int> a; duosort::sort(a);
a contiguous range|std::deque<int> a; (void)duosort::argsort(a);
a contiguous range|std::vector<bool> a; duosort::sort(a);
a contiguous range|int a[1]; int *b = a; duosort::sort_by_key(a, b);
a contiguous range|int a[1]; std::list<char> b; duosort::sort_by_key(a, a, b);
keys must be integers|std::vector<std::string> a; duosort::sort(a);
keys must be integers|int *a[1]; (void)duosort::argsort(a);
keys must be integers|std::array<signed char, 2> a[1]; duosort::sort_by_key(a, a);
keys must be integers|(void)duosort::desc_for<std::pair<int, int>>();
cannot be const|const std::vector<int> a; duosort::sort(a);
cannot be const|int a[1]; const std::array<float, 1> b{}; duosort::sort_by_key(a, b);
trivially copyable|int a[1]; std::vector<std::wstring> b; duosort::sort_by_key(a, b);
END
{
    printf '#include <%s>\n' duosort.hpp deque list
    awk -F'|' '{ print "void mistake" NR "() { " $2 " }" }' mistakes
} >mistakes.cpp
if compile cpp -fsyntax-only mistakes.cpp 2>log; then fail "the mistakes compile"; fi
grep 'error:' log | tee errors
[ "$(wc -l <errors)" -eq "$(wc -l <mistakes)" ] || fail "not one error for each mistake"
cut -d'|' -f1 mistakes | uniq -c | while read -r count words; do
    [ "$(grep -c "duosort: .*$words" errors)" -eq "$count" ] || fail "not $count times: $words"
done

if compile cpp -std=c++14 -fsyntax-only -x c++ "$root/include/duosort.hpp" 2>log; then exit 1; fi
[ "$(grep 'error:' log | sed 's/.*\(needs C++17\).*/\1/')" = "needs C++17" ] || fail "$(cat log)"
