package main

import "runtime/debug"

// buildVersion is the Makefile's, or else what Go has recorded: a tag, or a version that ends in the commit.
func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "unknown" && info.Main.Version != "" {
		return info.Main.Version
	}
	return version
}
