package main

import (
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/belay-bpmn/belay/engine"
)

// release is set by the linker for a release archive.
var release string

// version is the release, or else the module's version as the Go tool knows it.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && release == "" {
		return info.Main.Version
	}
	return release
}

func newVersionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  cobra.NoArgs,
		Run: func(cmd *cobra.Command, _ []string) {
			fmt.Fprintf(cmd.OutOrStdout(), "belay %s (storage format %d, %s, %s/%s)\n",
				version(), engine.StorageFormat, runtime.Version(), runtime.GOOS, runtime.GOARCH)
		},
	}
}
