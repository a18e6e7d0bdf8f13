# Writes the C, C++ and Fortran blocks of the manual's pages to files, for manual.sh.
#
# A whole program goes to PAGE-LINE.c, .cpp or .f90. A page's other blocks are statements: they go
# into one copy of their language's frame, each in a scope inside that of the one before.

BEGIN {
    suffix["c"] = "c"
    suffix["cpp"] = suffix["c++"] = suffix["cxx"] = "cpp"
    suffix["fortran"] = suffix["f90"] = "f90"
    opening["c"] = opening["cpp"] = "{\n"
    closing["c"] = closing["cpp"] = "}\n"
    opening["f90"] = "block\n"
    closing["f90"] = "end block\n"
}

function start_block(name) {
    inside = 1
    language = tolower(name) in suffix ? suffix[tolower(name)] : ""
    first_line = FNR + 1
    text = ""
}

function end_block(    marker, line, count, i, key) {
    inside = 0
    if (language == "") return
    # With this, a compiler's messages point into the page.
    marker = (language == "f90" ? "# " : "#line ") first_line " \"" FILENAME "\"\n"
    if (tolower("\n" text) ~ /\n *(int main *\(|program [a-z])/) {
        printf "%s%s", marker, text >(page "-" first_line "." language)
        return
    }
    key = page "." language
    statements[key] = statements[key] opening[language] marker
    ends[key] = ends[key] closing[language]
    count = split(text, line, "\n")
    for (i = 1; i < count; i++) {
        if (line[i] ~ /^ *#include/) {
            includes[key] = includes[key] line[i] "\n"
            line[i] = ""
        }
        statements[key] = statements[key] line[i] "\n"
    }
}

function write_frame(key,    frame, line) {
    frame = key
    sub(/.*\./, ENVIRON["FRAMES"] "/frame.", frame)
    printf "%s", includes[key] >key
    while ((getline line <frame) > 0) {
        if (line ~ /The page's statements go here/) printf "%s%s", statements[key], ends[key] >key
        else print line >key
    }
    close(frame)
}

FNR == 1 {
    page = FILENAME
    sub(/.*\//, "", page)
}
/^ *```/ || /^\.E[XE]$/ {
    name = /^\.EX/ ? "c" : $0
    gsub(/^ *`+ *| .*/, "", name)
    if (inside) end_block()
    else start_block(name)
    next
}
inside {
    if (page !~ /\.md$/) gsub(/\\e/, "\\") # as roff does
    text = text $0 "\n"
}
END {
    for (key in statements) write_frame(key)
}
