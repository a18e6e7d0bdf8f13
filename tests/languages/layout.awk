# Reads the preprocessed duosort.h, and writes layout.c and layout.f90. Each prints the value of
# every constant, the size of every struct, and the offset and size of every field.

function add(label, c, fortran) {
    c_body = c_body "printf(\"" label " %zu\\n\", (size_t)(" c "));\n"
    fortran_body = fortran_body "print '(a, 1x, i0)', '" label "', &\n" fortran "\n"
}

function add_constants(list,    names, i, count, name) {
    count = split(list, names, ",")
    for (i = 1; i <= count; i++) {
        match(names[i], /DUOSORT_[A-Z0-9_]+/)
        name = substr(names[i], RSTART, RLENGTH)
        add(name, name, (list ~ /DUOSORT_U8/ ? "DUOSORT_KEY_" substr(name, 9) : name))
    }
}

function address(place) { return "transfer(c_loc(" place "), 0_c_intptr_t)" }

function add_field(type, field,    variable) {
    variable = "a_" type
    add(type "." field " at", "offsetof(" type ", " field ")",
        address(variable "%" field) " - &\n" address(variable))
    add(type "." field " takes", "sizeof((" type " *)0)->" field,
        "c_sizeof(" variable "%" field ")")
    if (field == "struct_size")
        add(type " starts with", "((" type ")" toupper(type) "_INIT).struct_size",
            toupper(type) "_INIT%struct_size")
}

function add_struct(type, list,    fields, i, count) {
    declarations = declarations "type(" type "), target :: a_" type "\n"
    add(type " takes", "sizeof(" type ")", "c_sizeof(a_" type ")")
    count = split(list, fields, ";")
    for (i = 1; i < count; i++) {
        match(fields[i], /[a-z_0-9]+$/)
        add_field(type, substr(fields[i], RSTART))
    }
}

!/^#/ { text = text " " $0 }

END {
    count = split(text, parts, "}")
    for (i = 1; i < count; i++) {
        split(parts[i], halves, "{")
        if (match(halves[1], /struct duosort_[a-z_]+ $/))
            add_struct(substr(halves[1], RSTART + 7, RLENGTH - 8), halves[2])
        else if (halves[2] ~ /DUOSORT_/)
            add_constants(halves[2])
    }
    printf "#include <duosort.h>\n#include <stdio.h>\nint main(void) {\n%s}\n", c_body >"layout.c"
    printf "use duosort\nimplicit none\n%s%send\n", declarations, fortran_body >"layout.f90"
}
