package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/expressions"
	"github.com/belay-bpmn/belay/internal/project"
	"github.com/belay-bpmn/belay/internal/text/terminal"
)

// evaluation is a value as JSON, and remarks on how it came about.
type evaluation struct {
	value   []byte
	remarks []string
}

func newEvalCommand() *cobra.Command {
	var variablesFlag, input, decision string
	cmd := &cobra.Command{
		Use:   "eval EXPRESSION|FILE.dmn",
		Short: "Evaluate a FEEL expression or a decision",
		Long:  "Evaluate a FEEL expression, unary tests or a decision, and print the result as JSON.\nWhy a result is null, and which rules matched, goes to standard error.",
		Example: `  belay eval 'sum(items.price)' --variables '{"items": [{"price": 0.1}, {"price": 0.2}]}'
  belay eval '[1..10], > 100' --input 7
  belay eval loan-risk.dmn --variables @loan.json
  belay eval -- '-2 * 3'`,
		Args: cobra.MatchAll(needs("an expression or a .dmn file"), cobra.ExactArgs(1)),
		RunE: func(cmd *cobra.Command, args []string) error {
			variables, err := readVariablesFlag(variablesFlag)
			if err != nil {
				return err
			}
			var result evaluation
			switch isModel := project.IsDecisionModel(args[0]); {
			case isModel && input != "" || !isModel && decision != "":
				return errors.New("--decision goes with a .dmn file, and --input with unary tests")
			case isModel:
				result, err = evaluateDecision(cmd.Context(), args[0], decision, variables)
			case input != "":
				result, err = evaluateTests(args[0], input, variables)
			default:
				result, err = evaluateExpression(cmd.Context(), args[0], variables)
			}
			if err != nil {
				return err
			}
			fmt.Fprintln(cmd.OutOrStdout(), terminal.Escape(string(result.value)))
			for _, remark := range result.remarks {
				fmt.Fprintln(cmd.ErrOrStderr(), terminal.Escape(remark))
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&variablesFlag, "variables", "", "the variables: a `JSON` object, or @FILE")
	cmd.Flags().StringVar(&input, "input", "", "take the expression as unary tests, and test the value of this `FEEL`")
	cmd.Flags().StringVar(&decision, "decision", "", "the `ID` of the decision, if the file has several")
	return cmd
}

func evaluateExpression(ctx context.Context, source string, variables engine.Variables) (evaluation, error) {
	e, err := engine.Open(ctx, engine.Config{})
	if err != nil {
		return evaluation{}, err
	}
	defer e.Close()
	result, err := e.EvaluateExpression(ctx, source, variables)
	return evaluation{result.Value, result.Warnings}, err
}

func evaluateTests(source, input string, variables engine.Variables) (result evaluation, err error) {
	tests, err := expressions.CompileUnaryTests(source)
	if err != nil {
		return result, fmt.Errorf("the unary tests are not valid FEEL: %w", err)
	}
	tested, err := expressions.Compile(input)
	if err != nil {
		return result, fmt.Errorf("--input is not valid FEEL: %w", err)
	}
	visible, err := expressions.FromJSON(variables.JSON())
	if err != nil {
		return result, err
	}
	env := expressions.Env{Variables: visible.(*expressions.Context), Now: time.Now().UTC()}
	value, err := tested.Evaluate(env)
	if err != nil {
		return result, fmt.Errorf("--input: %w", err)
	}
	if why := tested.Explain(env); why != "" {
		result.remarks = append(result.remarks, "--input is null: "+why)
	}
	passes, err := tests.Evaluate(value, env)
	if err != nil {
		return result, err
	}
	if passes == nil {
		result.remarks = append(result.remarks, "the tests cannot be decided for "+expressions.Describe(value))
	}
	result.value, err = expressions.ToJSON(passes)
	return result, err
}

func evaluateDecision(ctx context.Context, path, id string, variables engine.Variables) (evaluation, error) {
	files, err := loadWithNeeded([]string{path})
	if err != nil {
		return evaluation{}, err
	}
	e, err := engine.Open(ctx, engine.Config{})
	if err != nil {
		return evaluation{}, err
	}
	defer e.Close()
	if _, err := e.Deploy(ctx, project.Resources(files)...); err != nil {
		return evaluation{}, err
	}
	ids := files[0].Decisions()
	if id == "" && len(ids) == 1 {
		id = ids[0]
	}
	if !slices.Contains(ids, id) {
		return evaluation{}, fmt.Errorf("choose one of the decisions of %s with --decision: %s", path, strings.Join(ids, ", "))
	}
	result, err := e.EvaluateDecision(ctx, engine.DecisionRequest{ID: id, Variables: variables})
	if err == nil && result.Failure != "" {
		err = errors.New(result.Failure)
	}
	return evaluation{result.Output, matchedRules(result.Decisions)}, err
}

func matchedRules(decisions []api.EvaluatedDecision) (remarks []string) {
	for _, decision := range decisions {
		for _, rule := range decision.Rules {
			remarks = append(remarks, fmt.Sprintf("%s: rule %d matched (%s)", decision.ID, rule.Index, rule.ID))
		}
		var inputs []string
		for _, input := range decision.Inputs {
			inputs = append(inputs, fmt.Sprintf("%s = %s", input.Name, input.Value))
		}
		if decision.NoRuleMatched() {
			remarks = append(remarks, fmt.Sprintf("%s: no rule matched %s", decision.ID, strings.Join(inputs, ", ")))
		}
	}
	return remarks
}
