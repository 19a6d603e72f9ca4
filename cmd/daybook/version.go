package main

import (
	"cmp"
	"fmt"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// version is set by the Makefile.
var version string

// buildVersion is the Makefile's, or else the commit that Go has recorded.
func buildVersion() string {
	var commit, dirty string
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				commit = fmt.Sprintf("%.7s", setting.Value)
			} else if setting.Key == "vcs.modified" && setting.Value == "true" {
				dirty = "-dirty"
			}
		}
	}
	return cmp.Or(version, commit+dirty, "unknown")
}

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print the build's version",
		Example: "  daybook version",
		Args:    cobra.NoArgs,
		Run:     func(*cobra.Command, []string) { fmt.Println("daybook", buildVersion()) },
	}
}
