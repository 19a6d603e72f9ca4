package dayclose

import (
	"context"
	"io"
	"path"
	"slices"

	"go.uber.org/zap"

	"daybook/internal/manifest"
	"daybook/router"
)

// StageOpenDay stages what is shown of the open day before its cut, without _SUCCESS: a table's first day, once;
// a changelog's new changes, as further files; and with refresh, every partition that has changed. It gives
// the entries to add to the manifest's Shown, in the checkpoint that holds the publications.
func (c *Closer) StageOpenDay(ctx context.Context, m *manifest.Manifest, refresh bool) (map[string]manifest.Shown, []manifest.Publication, error) {
	updates := map[string]manifest.Shown{}
	var publications []manifest.Publication
	if m.OpenDay == "" || m.Unclosed() != nil || len(m.Replay) > 0 || m.Mending() {
		return updates, nil, nil
	}
	for _, o := range c.outputs(m, m.OpenCut(m.OpenDay)) {
		shown, isShown := m.Shown[o.folder]
		if _, _, err := o.present(); err != nil || !o.due() || isShown && !o.changedAfter(shown.Seq) {
			continue
		}
		isLog := !slices.ContainsFunc(o.members, func(m *member) bool { return m.Strategy != router.Changelog })
		isFirst := slices.ContainsFunc(o.members, func(m *member) bool { return m.First })
		var staged []manifest.Publication
		var written manifest.Partition
		var err error
		switch {
		case isLog && isShown:
			written, staged, err = c.stageMore(ctx, o, shown)
		case refresh, isFirst && !isShown, isLog && o.changedAfter(0):
			staged, shown = make([]manifest.Publication, 1), manifest.Shown{}
			written, staged[0], err = c.stageFolder(ctx, o, false)
		default:
			continue
		}
		if fatal(ctx, err) {
			return nil, nil, err
		} else if err != nil {
			c.Log.Warn("open day not shown", zap.String("table", o.name), zap.String("reason", remedy(err)))
			continue
		}
		updates[o.folder] = manifest.Shown{Seq: m.Seq, Parts: shown.Parts + int64(len(written.Files))}
		publications = append(publications, staged...)
	}
	return updates, publications, nil
}

// changedAfter reports whether a member has begun, or had a change, in the open day and above seq.
func (o *output) changedAfter(seq int64) bool {
	return slices.ContainsFunc(o.members, func(m *member) bool {
		if m.Missing != "" {
			return false
		}
		journal := m.history.Journal
		return m.First && m.After > seq || len(journal) > 0 && journal[len(journal)-1].LastSeq > max(seq, m.After)
	})
}

// stageMore stages a changelog's changes since it was last shown, file by file.
func (c *Closer) stageMore(ctx context.Context, o *output, shown manifest.Shown) (manifest.Partition, []manifest.Publication, error) {
	for _, m := range o.members {
		if m.After <= shown.Seq {
			m.After, m.selection.All = shown.Seq, false
		}
	}
	var publications []manifest.Publication
	written, err := c.write(ctx, o, shown.Parts, func(file string, content *io.SectionReader) error {
		publication := manifest.Publication{Staged: c.stage.NewStage(), Target: path.Join(o.folder, file)}
		publications = append(publications, publication)
		return c.stage.StageFile(ctx, publication.Staged, "", content)
	})
	return written, publications, err
}
