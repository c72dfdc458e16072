package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/wire"
)

const migrationsPath = "/belay/v1/migrations"

type migrateFlags struct {
	batchFlags
	toVersion   uint
	pairs       []string
	renewJobs   bool
	dryRun, yes bool
}

func newMigrateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "migrate --process ID",
		Short: "Move running instances to another version of their process",
		Long: "Say how many running instances can move to the latest version and why the others cannot, ask, and then\n" +
			"move those that can, in a batch. Each element goes to the one with its id, unless --map says otherwise.\n" +
			"The exit status is 1 if any instance is left behind.",
		Example:           "  belay migrate --process trip-booking --map reserve-flight=book-flight",
		Args:              exactly(0),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	f, flags := new(migrateFlags), cmd.Flags()
	completedFlag(cmd, &f.ProcessID, "process", "move instances of the process with this `ID`", liveProcesses)
	flags.UintVar(&f.toVersion, "to-version", 0, "move them to version `N`, instead of the latest")
	flags.UintVar(&f.version, "from-version", 0, "only those that run version `N`")
	flags.StringSliceVar(&f.instances, "instance", nil, "only the instances with these `keys`")
	flags.StringVar(&f.ElementID, "element", "", "only those that are at the element with this `ID`")
	f.started.addFlags(cmd, "started")
	flags.StringSliceVar(&f.pairs, "map", nil, "move the element or flow OLD to NEW, given as `OLD=NEW`; OLD= leaves it unmapped")
	flags.BoolVar(&f.renewJobs, "renew-jobs", false, "replace jobs whose type has been renamed; --renew-jobs=false keeps them")
	flags.BoolVar(&f.dryRun, "dry-run", false, "show the preview, and change nothing")
	flags.BoolVarP(&f.yes, "yes", "y", false, "answer yes to each question")
	return operate(cmd, func(o *operator, _ []string) error {
		request, err := f.request(cmd)
		if err != nil {
			return err
		}
		o.in = bufio.NewReader(o.in) // so that one question does not swallow the next one's answer
		return o.migrate(request, f, !flags.Changed("renew-jobs"))
	})
}

func (f *migrateFlags) request(cmd *cobra.Command) (m wire.Migration, err error) {
	if f.ProcessID == "" {
		return m, errors.New("name the process with --process; see belay migrate --help")
	}
	m.ToVersion, m.RenewJobs, m.Mapping = int(f.toVersion), f.renewJobs, map[string]string{}
	for _, pair := range f.pairs {
		from, to, isPair := strings.Cut(pair, "=")
		if !isPair || from == "" {
			return m, fmt.Errorf("--map takes OLD=NEW, but got %q", pair)
		}
		if _, isTwice := m.Mapping[from]; isTwice {
			return m, fmt.Errorf("--map names %q twice", from)
		}
		m.Mapping[from] = to
	}
	m.Filter, err = f.filter(cmd)
	return m, err
}

func (o *operator) migrate(m wire.Migration, f *migrateFlags, offersRenewal bool) error {
	preview, err := o.previewMigration(&m)
	if err != nil {
		return err
	}
	if offersRenewal && !hasFinding(preview.value.Caveats, api.OldJobType) {
		// There is nothing to ask, but an instance may reach a renamed job before its turn in the batch.
		m.RenewJobs, offersRenewal = true, false
	}
	if !offersRenewal || !f.yes || f.dryRun {
		o.sayPreview(m, preview.value)
	}
	if offersRenewal && f.dryRun {
		say(o.notes, "--renew-jobs, or --yes, replaces such jobs by ones of the new type.")
	} else if offersRenewal && (f.yes || o.agree("Replace the jobs whose type is renamed by ones of the new type?")) {
		m.RenewJobs = true
		if preview, err = o.previewMigration(&m); err != nil {
			return err
		}
		o.sayPreview(m, preview.value)
	}
	left := preview.value.Running - preview.value.CanMove
	if f.dryRun || preview.value.CanMove == 0 {
		if err = o.show(preview, func() {}); err == nil && left > 0 {
			err = errReported
		}
	} else if err = o.moveCounted(m, preview.value, f.yes); err == nil && left > 0 {
		err = fmt.Errorf("%s could not move, for the reasons above", counted(left, "instance"))
	}
	return err
}

// previewMigration also pins the target, so that a deployment meanwhile does not change it.
func (o *operator) previewMigration(m *wire.Migration) (preview verbatim[wire.MigrationPreview], err error) {
	err = o.Post(o.ctx, migrationsPath+"/preview", m, &preview)
	m.ToVersion = preview.value.Version
	return preview, err
}

func (o *operator) moveCounted(m wire.Migration, p wire.MigrationPreview, yes bool) error {
	if !yes && !o.confirm(fmt.Sprintf("This would move %s to version %d.", counted(p.CanMove, "instance"), p.Version)) {
		return errNotConfirmed
	}
	m.Counted = p.Counted
	return o.runBatch(migrationsPath, m)
}

func hasFinding(all []wire.Findings, kind api.FindingKind) bool {
	return slices.ContainsFunc(all, func(f wire.Findings) bool { return f.Kind == kind })
}

func (o *operator) sayPreview(m wire.Migration, p wire.MigrationPreview) {
	out := o.out
	if o.asJSON {
		out = o.notes
	}
	if p.Running == 0 {
		narrowed := ""
		if m.Filter != (wire.BatchFilter{ProcessID: m.Filter.ProcessID}) {
			narrowed = " that matches these flags"
		}
		say(out, "No instance of %s%s runs another version than %d.", m.Filter.ProcessID, narrowed, p.Version)
		return
	}
	say(out, "Of %s of %s, %d can move to version %d.", counted(p.Running, "running instance"), m.Filter.ProcessID, p.CanMove, p.Version)
	sayFindings(out, "Cannot move:", p.Obstacles)
	if at := slices.IndexFunc(p.Obstacles, func(f wire.Findings) bool { return f.Kind == api.Unmapped && f.ElementID != "" }); at >= 0 {
		say(out, "  Say where an element goes with --map %s=NEW.", p.Obstacles[at].ElementID)
	}
	sayFindings(out, "Can move, but note:", p.Caveats)
}

func sayFindings(out io.Writer, title string, all []wire.Findings) {
	if len(all) == 0 {
		return
	}
	say(out, "%s", title)
	width := 2 + len(fmt.Sprint(all[0].Instances))
	for _, f := range all {
		say(out, "%*d  %s (such as %s)", width, f.Instances, f.Text, f.Example)
	}
}
