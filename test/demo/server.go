package main

import (
	"errors"
	"fmt"
	"os/exec"

	"daybook/test/helpers/mysqltest"
)

// findServer prefers a server program that the machine has, and otherwise installs one in the user's cache.
func findServer() (mysqltest.Program, error) {
	for _, name := range []string{"mysqld", "mariadbd"} {
		if path, err := exec.LookPath(name); err == nil {
			return mysqltest.Inspect(path)
		}
	}
	for _, source := range []struct{ manager, version string }{{"micromamba", "8.4"}, {"apt-get", "mariadb"}} {
		if _, err := exec.LookPath(source.manager); err == nil {
			fmt.Printf("No mysqld or mariadbd is on PATH, so the demo uses its own, which %s fetches once.\n", source.manager)
			return mysqltest.Install(source.version)
		}
	}
	return mysqltest.Program{}, errors.New("found no mysqld or mariadbd on PATH, and neither micromamba nor apt-get to fetch one; install MySQL or MariaDB")
}
