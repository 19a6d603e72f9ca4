package dayclose

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"daybook/internal/calendar"
	"daybook/internal/fault"
	"daybook/internal/manifest"
)

// Scope narrows a day that is published again.
type Scope struct {
	// Outputs are the names of the outputs or of their source tables. None means all.
	Outputs []string
	// WithLate takes the rows of outputs with day columns from the manifest's state instead of the cut's.
	WithLate bool
	// Replace plans by the config as it is now, and not by the record of the close.
	Replace bool
}

// Replan gives the tasks that publish a closed day as it was closed. The config adds only the outputs that the day
// lacks, which includes those that its receipt calls missing.
func (p Planner) Replan(m *manifest.Manifest, cut *manifest.Cut, receipt *manifest.Receipt, scope Scope) (*Plan, error) {
	recorded := p.recorded(m, cut)
	tasks := p.Plan(m, cut).Tasks
	keepNames(recorded, tasks)
	if !scope.Replace {
		tasks = preferRecorded(recorded, tasks, receipt)
	}
	plan := p.newPlan(cut, tasks)
	if err := plan.narrow(scope.Outputs); err != nil {
		return nil, err
	}
	for _, task := range plan.Tasks {
		if scope.WithLate {
			task.moveToPresent(m)
		}
	}
	return plan, nil
}

// keepNames has each folder keep its key in the receipt, which depends on whether another database has a namesake.
// Under two keys, a folder would be described twice, and rebuilt in two ways.
func keepNames(recorded, configured []*Task) {
	byFolder := map[string]string{}
	for _, task := range recorded {
		byFolder[task.Folder()] = task.Name()
	}
	for _, task := range configured {
		task.Output.Name = cmp.Or(byFolder[task.Folder()], task.Output.Name)
	}
}

func preferRecorded(recorded, configured []*Task, receipt *manifest.Receipt) []*Task {
	isConfigured := map[string]bool{}
	for _, task := range configured {
		isConfigured[task.Name()] = true
	}
	tasks := slices.DeleteFunc(recorded, func(task *Task) bool {
		return isConfigured[task.Name()] && receipt.Missing[task.Name()] != ""
	})
	names := map[string]bool{}
	folders := map[string]bool{}
	for _, task := range tasks {
		names[task.Name()] = true
		folders[task.Folder()] = true
	}
	for _, task := range configured {
		if names[task.Name()] || folders[task.Folder()] {
			continue
		}
		if _, isPublished := receipt.Tables[task.Name()]; isPublished {
			// It has a partition but no record, so format version 1 closed it.
			task.presume()
		}
		tasks = append(tasks, task)
	}
	return tasks
}

// recorded gives the tasks with which a day was closed.
func (p Planner) recorded(m *manifest.Manifest, cut *manifest.Cut) []*Task {
	if cut.Settings == nil {
		return p.presumed(m, cut)
	}
	var tasks []*Task
	for _, output := range cut.Outputs {
		task := &Task{Output: output, Day: calendar.Day(cut.Day), Settings: cmp.Or(output.Settings, cut.Settings)}
		for _, member := range output.Members {
			share := recordedShare(m, cut, member)
			share.WithoutRefills = output.Presumed
			task.Shares = append(task.Shares, share)
		}
		if output.Width > 0 {
			task.Fields = cmp.Or(m.Fields[task.fieldsKey()], &manifest.Fields{})
		}
		tasks = append(tasks, task)
	}
	return tasks
}

func recordedShare(m *manifest.Manifest, cut *manifest.Cut, member manifest.Member) Share {
	table, inCut := cut.Share(member.Table)
	if tracked := m.Table(member.Table); inCut && tracked != nil {
		return Share{Member: member, Cut: table, History: tracked.History, Through: cut.Seq}
	}
	return Share{Member: member, Cut: manifest.CutTable{Name: member.Table, Missing: "the state was restored, and has nothing of it for that day"}}
}

// presumed gives the tasks of a day that has no record, if the config is as it was then. Their partitions are
// published only if they match the receipt.
func (p Planner) presumed(m *manifest.Manifest, cut *manifest.Cut) []*Task {
	tasks := p.configured(m, cut)
	for _, task := range tasks {
		task.presume()
	}
	return tasks
}

func (t *Task) presume() {
	t.Output.Presumed = true
	t.Output.Width = 0
	t.Fields = nil
	for i := range t.Shares {
		t.Shares[i].WithoutRefills = true
	}
}

// RecordVersion1 gives the closed days of a lake of format version 1 the record that they lack, from the config with
// which the lake is upgraded. Text columns keep the positions that they had on the last of those days.
func (p Planner) RecordVersion1(m *manifest.Manifest) {
	for _, cut := range slices.Backward(m.Cuts) {
		if !cut.Closed {
			continue
		}
		tasks := p.presumed(m, cut)
		for _, task := range tasks {
			task.pinFields(m)
		}
		for _, output := range cut.Outputs {
			if !output.Presumed {
				tasks = slices.DeleteFunc(tasks, func(task *Task) bool { return task.Name() == output.Name })
			}
		}
		p.newPlan(cut, tasks).Record(m)
	}
}

// pinFields ties a text partition of format version 1 to its output's fields, if its columns are where those say.
// A column that is hidden later then leaves a gap in the rebuilt day. An output that has no fields gets this day's.
func (t *Task) pinFields(m *manifest.Manifest) {
	shares, _, err := t.present()
	if err != nil || !t.Settings.IsText() {
		return
	}
	published, err := shapeOf(nil, shares)
	if err != nil {
		return
	}
	fields := cmp.Or(m.Fields[t.fieldsKey()], published.fields(&manifest.Fields{}))
	if pinned, err := shapeOf(fields, shares); err == nil && maps.EqualFunc(pinned.places, published.places, slices.Equal) {
		t.Fields = fields
		t.Output.Width = len(published.columns)
	}
}

// moveToPresent has the shares that are selected by date take their rows from the manifest's own position.
func (t *Task) moveToPresent(m *manifest.Manifest) {
	for i := range t.Shares {
		share := &t.Shares[i]
		table := m.Table(share.Member.Table)
		isExactNow := table != nil && table.History != nil && table.Doubt == nil && !table.Dropped
		if !isExactNow || !share.isDated() {
			continue
		}
		share.WithLate = true
		share.Through = m.Seq
		share.Cut.Schema = table.History.Schema
		share.Cut.Missing = ""
		share.Cut.Inexact = ""
	}
}

// checkPresumed refuses a partition that is not the one which the receipt describes. Once values have been hidden,
// only the number of rows can still be compared.
func checkPresumed(task *Task, written, published manifest.Partition, isConcealed bool) error {
	if !task.Output.Presumed || published.Path == "" {
		return nil
	}
	isAlike := written.Path == published.Path && extensionOf(written) == extensionOf(published)
	if !written.WithLate && !published.WithLate {
		isPlainText := extensionOf(written) == ""
		sameValues := written.Checksum == published.Checksum && (!isPlainText || written.Bytes == published.Bytes)
		isAlike = isAlike && written.Rows == published.Rows && (sameValues || isConcealed)
	}
	if isAlike {
		return nil
	}
	return ownFault{fmt.Errorf("it would differ from what an earlier release published, under another config or before a restore; "+
		"%s publishes it as the config says now",
		fault.Command("daybook rebuild --replace", string(task.Day), task.Name()))}
}

func extensionOf(p manifest.Partition) string {
	_, extension, _ := strings.Cut(path.Base(p.Files[0]), ".")
	return extension
}

// Merge gives the receipt of a day of which some partitions have been staged again. A partition that could not be
// is still as it was published, and so is its entry.
func Merge(published, rebuilt *manifest.Receipt) *manifest.Receipt {
	merged := *published
	merged.Tables = maps.Clone(published.Tables)
	merged.Missing = maps.Clone(published.Missing)
	maps.Copy(merged.Tables, rebuilt.Tables)
	maps.Copy(merged.Missing, rebuilt.Missing)
	isPublished := func(name string) bool { return merged.Tables[name].Path != "" }
	maps.DeleteFunc(merged.Missing, func(name, _ string) bool { return isPublished(name) })
	merged.NotDue = slices.DeleteFunc(slices.Clone(published.NotDue), func(name string) bool {
		return isPublished(name) || merged.Missing[name] != ""
	})
	return &merged
}

// Restate marks in a day's receipt the partitions whose tables the cut now calls inexact.
func (p Planner) Restate(receipt *manifest.Receipt, m *manifest.Manifest, cut *manifest.Cut) {
	for _, task := range p.recorded(m, cut) {
		_, inexact, _ := task.present()
		for _, name := range []string{task.Name(), task.lateRows().Name()} {
			if partition, published := receipt.Tables[name]; published && partition.Exact && inexact != "" {
				partition.Exact = false
				partition.Reason = inexact
				receipt.Tables[name] = partition
			}
		}
	}
}
