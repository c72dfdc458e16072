package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/project"
)

type checkReport struct {
	Files    int             `json:"files"`
	Errors   int             `json:"errors"`
	Warnings int             `json:"warnings"`
	Problems engine.Problems `json:"problems"`
}

func newCheckCommand() *cobra.Command {
	var strict, withConnectors, asJSON bool
	cmd := &cobra.Command{
		Use:   "check FILE|DIR...",
		Short: "Find the problems in diagrams, decisions and forms",
		Long: "Report what a deployment would refuse, and what runs but is probably wrong.\n" +
			"A folder is searched with all below it. The exit status is 1 if there are errors.",
		Args: needs("the files or folders to check"),
		RunE: func(cmd *cobra.Command, paths []string) error {
			report, err := checkFiles(paths, withConnectors)
			if err != nil {
				return err
			}
			if !asJSON {
				fmt.Fprintln(cmd.OutOrStdout(), report)
			} else if err := printJSON(cmd.OutOrStdout(), report); err != nil {
				return err
			}
			if report.Errors > 0 || strict && report.Warnings > 0 {
				return errReported
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&strict, "strict", false, "exit with status 1 on warnings too")
	cmd.Flags().BoolVar(&withConnectors, "connectors", false, "check as for a server that is started with --connectors")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the problems as JSON")
	return cmd
}

func checkFiles(paths []string, withConnectors bool) (checkReport, error) {
	found, err := findResources(paths)
	if err != nil {
		return checkReport{}, err
	}
	var loader project.Loader
	// Files that are named one by one are meant for each other, wherever they are.
	var named []*project.File
	for _, path := range paths {
		if slices.Contains(found, filepath.Clean(path)) {
			files, _ := loader.Files(path) // the error is reported below
			named = append(named, files...)
		}
	}
	report, owners := checkReport{Files: len(found)}, bpmn.WebhookOwners{}
	for _, path := range found {
		if files, err := loader.Files(path); err != nil {
			report.Problems = append(report.Problems, engine.Problem{File: path, Message: strings.TrimPrefix(err.Error(), path+": ")})
		} else {
			report.Problems = append(report.Problems, loader.Check(files[0], named)...)
			if withConnectors {
				report.Problems = append(report.Problems, claimWebhooks(owners, files[0])...)
			}
		}
	}
	if withConnectors {
		report.Problems = report.Problems.WithConnectors()
	}
	report.Errors, report.Warnings = len(report.Problems.Errors()), len(report.Problems.Warnings())
	return report, nil
}

// claimWebhooks finds the webhooks of a file whose paths other processes have.
func claimWebhooks(owners bpmn.WebhookOwners, file *project.File) engine.Problems {
	var taken []bpmn.Finding
	for _, process := range file.Processes {
		taken = append(taken, owners.Claim(process)...)
	}
	return bpmn.Locate(file.Name, file.Content, taken)
}

func (r checkReport) String() string {
	summary := fmt.Sprintf("Checked %s: %s, %s", counted(r.Files, "file"), counted(r.Errors, "error"), counted(r.Warnings, "warning"))
	return strings.TrimPrefix(r.Problems.String()+"\n"+summary, "\n")
}
