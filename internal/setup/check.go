package setup

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize/english"

	"daybook/internal/config"
	"daybook/internal/fault"
	"daybook/internal/source"
	"daybook/internal/store"
	"daybook/router"
	"daybook/writers"
)

// patience is how long a server may take to answer a check.
const patience = 20 * time.Second

// Subject is a config, and the means to reach what it names.
type Subject struct {
	Config *config.Config
	// Connect opens the source.
	Connect func(context.Context) (*source.Server, error)
	// Databases are those that the config names outright.
	Databases []string
	// Router gives the router of any entries.
	Router func([]config.Table) *router.Router
	Store  store.Options
	// Outputs test the live outputs, by name, against the tables that would go there. They change nothing.
	Outputs map[string]func(context.Context, []*writers.Stream) error
}

// section is what was found of one part.
type section struct {
	name, summary string
	problems      []source.Problem
}

func (s *section) fault(what, remedy string) {
	s.problems = append(s.problems, source.Problem{Fatal: true, What: what, Remedy: remedy})
}

func (s *section) warn(what, remedy string) {
	s.problems = append(s.problems, source.Problem{What: what, Remedy: remedy})
}

// failed notes an error, if there is one. That of a set-up names its own remedy.
func (s *section) failed(err error, remedy string) bool {
	if fault.CodeOf(err) == fault.Setup {
		remedy = ""
	}
	if err != nil {
		s.fault(err.Error(), remedy)
	}
	return err != nil
}

// Check prints every problem with its remedy. Its error is a fault.Setup if any is more than a warning. It is
// safe beside a running service.
func Check(ctx context.Context, subject Subject, out io.Writer) error {
	origin, tables, lake, host := &section{name: "source"}, &section{name: "tables"}, &section{name: "lake"}, &section{name: "host"}
	sections := []*section{origin, tables, lake, host}
	folders, streams := subject.checkSource(ctx, origin, tables)
	var group sync.WaitGroup
	for _, name := range slices.Sorted(maps.Keys(subject.Outputs)) {
		output := &section{name: name, summary: "within reach"}
		sections = append(sections, output)
		group.Go(func() {
			ctx, cancel := context.WithTimeout(ctx, patience)
			defer cancel()
			output.failed(subject.Outputs[name](ctx, streams[name]), "check that it is up, and the address, TLS and credentials under `"+name+"`")
		})
	}
	owned := subject.checkLake(ctx, lake, folders)
	subject.checkHost(host, owned)
	group.Wait()
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return report(out, sections)
}

func report(out io.Writer, sections []*section) error {
	var text strings.Builder
	line := func(mark, name, what string) {
		fmt.Fprintf(&text, "%-8s %s: %s\n", mark, name, strings.ReplaceAll(what, "\n", "\n         "))
	}
	var faults, warnings int
	for _, s := range sections {
		switch {
		case slices.ContainsFunc(s.problems, func(p source.Problem) bool { return p.Fatal }):
		case s.summary == "":
			line("skipped", s.name, "not checked until the faults above are mended")
		default:
			line("ok", s.name, s.summary)
		}
		for _, problem := range s.problems {
			if problem.Fatal {
				faults++
				line("FAULT", s.name, problem.What)
			} else {
				warnings++
				line("warning", s.name, problem.What)
			}
			if problem.Remedy != "" {
				line("", "To do", problem.Remedy)
			}
		}
	}
	if faults == 0 {
		fmt.Fprintf(&text, "\nReady to run, with %s.\n", english.Plural(warnings, "warning", ""))
	}
	if _, err := io.WriteString(out, text.String()); err != nil || faults == 0 {
		return err
	}
	return fault.Setupf("%s and %s; mend each fault, and check again", english.Plural(faults, "fault", ""), english.Plural(warnings, "warning", ""))
}
