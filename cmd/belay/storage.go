package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/text/terminal"
)

const defaultDataFolder = "./belay-data"

func newBackupCommand() *cobra.Command {
	var folder string
	cmd := &cobra.Command{
		Use:   "backup NEW-FOLDER",
		Short: "Copy a data folder, also while it is being served",
		Long: "Copy one moment of a data folder, also while it is being served, to a new data folder.\n\n" +
			"To restore it, give that folder or a copy of it to belay serve --data. For PostgreSQL, use pg_dump.",
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx, wipe := showProgress(cmd.Context(), cmd.ErrOrStderr())
			err := engine.Backup(ctx, folder, args[0])
			if wipe(); err != nil {
				return err
			}
			fmt.Fprintf(cmd.OutOrStdout(), "Backed up %s to %s.\n", terminal.Escape(folder), terminal.Escape(args[0]))
			return nil
		},
	}
	cmd.Flags().StringVar(&folder, "data", defaultDataFolder, "the data `folder` to back up")
	return cmd
}

func newCopyCommand() *cobra.Command {
	var folder, database string
	cmd := &cobra.Command{
		Use:   "copy --database URL",
		Short: "Copy a data folder that is not being served into a new PostgreSQL database",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, wipe := showProgress(cmd.Context(), cmd.ErrOrStderr())
			rows, err := engine.Copy(ctx, folder, database)
			if wipe(); err != nil {
				return err
			}
			fmt.Fprintf(cmd.OutOrStdout(), "Copied %d rows from %s. From now on, serve the database and not the folder.\n", rows, terminal.Escape(folder))
			return nil
		},
	}
	cmd.Flags().StringVar(&folder, "data", defaultDataFolder, "the data `folder` to copy")
	cmd.Flags().StringVar(&database, "database", "", "`URL` of the PostgreSQL database to copy into")
	return cmd
}

func newVerifyCommand() *cobra.Command {
	var config engine.Config
	cmd := &cobra.Command{
		Use:   "verify",
		Short: "Check that a store agrees with its history, also while it is being served",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if config.Database != "" && !cmd.Flags().Changed("data") {
				config.Folder = ""
			}
			ctx, wipe := showProgress(cmd.Context(), cmd.ErrOrStderr())
			verdict, err := engine.Verify(ctx, config)
			if wipe(); err != nil {
				return err
			}
			return printVerdict(cmd, verdict)
		},
	}
	cmd.Flags().StringVar(&config.Folder, "data", defaultDataFolder, "the data `folder` to check")
	cmd.Flags().StringVar(&config.Database, "database", "", "check the PostgreSQL database at this `URL` instead")
	return cmd
}

func printVerdict(cmd *cobra.Command, verdict api.Verdict) error {
	out := cmd.OutOrStdout()
	for _, finding := range verdict.Findings {
		fmt.Fprintln(out, terminal.Escape(finding))
	}
	if verdict.More {
		fmt.Fprintln(out, "and more")
	}
	fmt.Fprintf(out, "Root instances: %d, running: %d, findings: %d.\n", verdict.Instances, verdict.Running, len(verdict.Findings))
	if len(verdict.Findings) > 0 {
		return errReported
	}
	return nil
}
