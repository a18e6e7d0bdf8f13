#!/bin/sh
# The duosort command never changes who may use a file.
# shellcheck source=tests/command_setup.sh
. "$(dirname "$0")/command_setup.sh"

# keeps_access DESCRIBER SORTER: sorts in place, and the description of the file stays the same
keeps_access() {
    access=$("$1" keys) && "$2" keys keys && cmp keys sorted && [ "$("$1" keys)" = "$access" ]
}
owner_and_mode() { stat -c '%u %g %a' "$1"; }

through_a_link() {
    chmod 640 keys && ln -s keys link && sort_u32 keys link && cmp keys sorted && [ -L link ] &&
        [ "$(stat -c %a keys)" = 640 ]
}
check_alone "IN equal to OUT, through a link" through_a_link

new_file() {
    umask 027 && : >plain && sort_u32 keys new && [ "$(stat -c %a new)" = "$(stat -c %a plain)" ]
}
check_alone "a new file follows the umask" new_file

# The command opens IN after it has checked OUT.
changed_meanwhile() {
    mkfifo in || return
    sort_u32 in old &
    { chmod 600 old && cat keys; } >in
    wait $! && cmp old sorted && [ "$(stat -c %a old)" = 600 ]
}
check_alone "a chmod during the sort is kept" changed_meanwhile

# ---- ACLs and other attributes ----

# The user's own ids are the only ones that every container maps.
own_acl() { setfacl -m "g::-,u:$(id -u):rw,o::-" keys && keeps_access getfacl sort_u32; }
no_acl() { chmod 640 keys && setfacl -d -m "u:$(id -u):rw" . && keeps_access getfacl sort_u32; }
default_acl() {
    setfacl -d -m "u:$(id -u):rw,o::-" . && : >plain && sort_u32 keys new &&
        [ "$(getfacl -c new)" = "$(getfacl -c plain)" ]
}
if has "setfacl, and a file system with ACLs" alone setfacl -m "u:$(id -u):r" old; then
    check_alone "an ACL is kept" own_acl
    check_alone "a replaced file gains nothing from the default ACL" no_acl
    check_alone "a new file follows the default ACL" default_acl
fi

attribute() { getfattr -n user.origin "$1"; }
user_attribute() { setfattr -n user.origin -v lab keys && keeps_access attribute sort_u32; }
if has "setfattr, and a file system with attributes" alone setfattr -n user.origin -v lab old; then
    check_alone "an extended attribute is kept" user_attribute
fi

# ---- Other users ----

# Without capabilities root is an ordinary user, and one who can still reach the build folder.
as_member() { setpriv --bounding-set -all --inh-caps -all --groups 2000 "$@"; }
member_sorts() { as_member "$duosort" sort --type u32 --backend cpu "$@"; }
can_change_users() {
    chown 1000:2000 old && as_member "$duosort" --version && ! as_member chmod 600 old
}

# owned OWNER:GROUP MODE COMMAND...
owned() {
    chown "$1" keys && chmod "$2" keys && shift 2 && "$@"
}
sorts_with_mode() { member_sorts keys keys && cmp keys sorted && [ "$(stat -c %a keys)" = "$1" ]; }
in_sticky_folder() { chown 1001 . && chmod 1777 . && "$@"; }
in_unreadable_folder() {
    mkdir -m 300 drop && member_sorts keys drop/out && cmp drop/out sorted
}

if has "root and setpriv" alone can_change_users; then
    check_alone "root keeps owner, group and set-id bits" \
        owned 1000:2000 6750 keeps_access owner_and_mode sort_u32
    check_alone "an owner keeps the group and set-id bits" \
        owned 0:2000 6750 keeps_access owner_and_mode member_sorts
    check_alone "a member who is not the owner" \
        owned 1000:2000 660 refuses "keep its owner" member_sorts keys keys
    check_alone "an owner who is not a member" \
        owned 0:2001 640 refuses "keep its group" member_sorts keys keys
    check_alone "a group that grants nothing" owned 0:2001 644 sorts_with_mode 644
    check_alone "a file that is open to all" owned 1000:2001 666 sorts_with_mode 666
    check_alone "a read-only file" owned 0:0 444 refuses "Permission denied" member_sorts keys keys
    check_alone "a sticky folder" owned 1000:2001 666 \
        in_sticky_folder refuses "sticky" member_sorts --permutation old keys keys
    check_alone "a folder that cannot be read" in_unreadable_folder
fi

[ "$failures" -eq 0 ]
