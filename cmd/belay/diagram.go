package main

import (
	"github.com/spf13/cobra"

	"github.com/belay-bpmn/belay/bpmn/diagram"
	"github.com/belay-bpmn/belay/internal/project"
)

func newDiagramCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "diagram FILE",
		Short:   "Print a diagram as SVG",
		Example: "  belay diagram order.bpmn > order.svg",
		Args:    cobra.MatchAll(needs("a diagram to draw"), cobra.ExactArgs(1)),
		RunE: func(cmd *cobra.Command, args []string) error {
			content, err := project.ReadFile(args[0])
			if err != nil {
				return err
			}
			drawing, err := diagram.Read(args[0], content)
			if err == nil {
				_, err = cmd.OutOrStdout().Write(drawing.SVG(diagram.Options{}))
			}
			return err
		},
	}
}
