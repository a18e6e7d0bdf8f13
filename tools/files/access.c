#include "tools/files/access.h"

#include "tools/command.h"

#include <errno.h>
#include <linux/limits.h>
#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

/* Names, one after another, each with its terminator. */
typedef struct {
    char names[XATTR_LIST_MAX];
    size_t size;
} attribute_list;

static const char *next_name(const char *name) { return name + strlen(name) + 1; }

/* Takes the result of listxattr. A file system without attributes has an empty list. */
static size_t list_size(ssize_t result, const char *name) {
    require(result >= 0 || errno == ENOTSUP, name);
    return result < 0 ? 0 : (size_t)result;
}

/* POSIX, NFS 4 and CIFS ACLs are all in the system namespace, with "acl" in their names. */
static bool is_acl(const char *name) {
    return strncmp(name, "system.", strlen("system.")) == 0 && strstr(name, "acl");
}

static bool has_acl(const attribute_list *list) {
    for (const char *name = list->names; name < list->names + list->size; name = next_name(name)) {
        if (is_acl(name)) {
            return true;
        }
    }
    return false;
}

static void require_kept(bool kept, const endpoint *original, const char *what) {
    if (!kept) {
        fail("%s: cannot replace it and keep its %s: %s", original->name, what, strerror(errno));
    }
}

/* An owner or a group does not matter where the mode grants it just what it grants everybody. */
static void copy_ownership(const endpoint *original, const struct stat *wanted, bool with_acl,
                           int descriptor) {
    const mode_t mode = wanted->st_mode;
    const mode_t others = mode & S_IRWXO;
    const bool group_matters = with_acl || (mode & S_ISGID) || (mode & S_IRWXG) >> 3 != others;
    const bool owner_matters = group_matters || (mode & S_ISUID) || (mode & S_IRWXU) >> 6 != others;
    struct stat present;
    require(fstat(descriptor, &present) == 0, original->name);
    require_kept(present.st_gid == wanted->st_gid ||
                     fchown(descriptor, (uid_t)-1, wanted->st_gid) == 0 || !group_matters,
                 original, "group");
    require_kept(present.st_uid == wanted->st_uid ||
                     fchown(descriptor, wanted->st_uid, (gid_t)-1) == 0 || !owner_matters,
                 original, "owner");
}

/* A new file takes an ACL from its folder's default one. */
static void remove_inherited_acl(const endpoint *original, int descriptor) {
    static const char name[] = "system.posix_acl_access";
    require_kept(fgetxattr(descriptor, name, NULL, 0) < 0 || fremovexattr(descriptor, name) == 0,
                 original, "ACL");
}

/* These vouch for the old contents, and the kernel drops or renews them when a file is written. */
static bool describes_contents(const char *name) {
    return strcmp(name, "security.capability") == 0 || strcmp(name, "security.ima") == 0 ||
           strcmp(name, "security.evm") == 0;
}

/* Setting a security label can be forbidden even if it stays the same, so an equal one is left. */
static void copy_attribute(const endpoint *original, const char *name, int descriptor) {
    char wanted[XATTR_SIZE_MAX];
    char present[XATTR_SIZE_MAX];
    const ssize_t size = getxattr(original->path, name, wanted, sizeof wanted);
    require_kept(size >= 0, original, name);
    const bool equal = fgetxattr(descriptor, name, present, sizeof present) == size &&
                       memcmp(present, wanted, (size_t)size) == 0;
    require_kept(equal || fsetxattr(descriptor, name, wanted, (size_t)size, 0) == 0, original,
                 name);
}

/* A mode that is right is left, as chmod rewrites an NFS 4 ACL and some file systems forbid it. */
static void copy_mode(const endpoint *original, mode_t wanted, int descriptor) {
    struct stat present;
    require(fstat(descriptor, &present) == 0, original->name);
    require_kept(present.st_mode == wanted || fchmod(descriptor, wanted & ALLPERMS) == 0, original,
                 "mode");
}

/* The mode comes last: chown clears its set-id bits, and it would unmask an inherited ACL. */
void copy_access(const endpoint *original, int descriptor) {
    struct stat wanted;
    require(stat(original->path, &wanted) == 0, original->name);
    attribute_list list;
    list.size = list_size(listxattr(original->path, list.names, sizeof list.names), original->name);

    copy_ownership(original, &wanted, has_acl(&list), descriptor);
    remove_inherited_acl(original, descriptor);
    for (const char *name = list.names; name < list.names + list.size; name = next_name(name)) {
        if (!describes_contents(name)) {
            copy_attribute(original, name, descriptor);
        }
    }
    copy_mode(original, wanted.st_mode, descriptor);
}
