package systemd

import (
	"errors"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
)

const userName = "daybook"

// Account is the user that the units run as.
type Account struct {
	UID, GID int
	user     *user.User
}

// AccountFor gives the units' user where root works on a config of theirs, which is one in a folder of that
// user's group. Otherwise it gives nil.
func AccountFor(configFile string) *Account {
	if os.Geteuid() != 0 {
		return nil
	}
	u, userErr := user.Lookup(userName)
	folder, folderErr := os.Stat(filepath.Dir(configFile))
	if userErr != nil || folderErr != nil {
		return nil
	}
	uid, uidErr := strconv.Atoi(u.Uid)
	gid, gidErr := strconv.Atoi(u.Gid)
	if uidErr != nil || gidErr != nil || gid == 0 || int(folder.Sys().(*syscall.Stat_t).Gid) != gid {
		return nil
	}
	return &Account{UID: uid, GID: gid, user: u}
}

// Become gives up root for good. A command under sudo then meets the service's permissions, and leaves no file
// in the lake that the service cannot replace.
func (a *Account) Become() error {
	ids, err := a.user.GroupIds()
	groups := []int{a.GID}
	for _, id := range ids {
		if group, err := strconv.Atoi(id); err == nil {
			groups = append(groups, group)
		}
	}
	err = errors.Join(err, syscall.Setgroups(groups), syscall.Setgid(a.GID), syscall.Setuid(a.UID),
		os.Setenv("HOME", a.user.HomeDir), os.Setenv("USER", userName))
	if err != nil {
		return fmt.Errorf("become the user %s: %w", userName, err)
	}
	return nil
}
