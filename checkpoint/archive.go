package checkpoint

import (
	"context"
	"slices"

	"daybook/internal/manifest"
	"daybook/internal/version"
)

// ReadCuts gives the kept cuts of a segment, oldest first.
func (l *Lake) ReadCuts(ctx context.Context, segment manifest.CutSegment) ([]*manifest.Cut, error) {
	cuts, err := readSegment[[]*manifest.Cut](ctx, l, segment.Segment)
	return slices.DeleteFunc(cuts, func(cut *manifest.Cut) bool { return cut.Day < segment.FirstDay }), err
}

// FindCut gives a kept day's cut, whether or not it has been archived, or nil.
func (l *Lake) FindCut(ctx context.Context, m *manifest.Manifest, day string) (*manifest.Cut, error) {
	segment, isArchived := m.SegmentOf(day)
	if !isArchived {
		return m.Cut(day), nil
	}
	cuts, err := l.ReadCuts(ctx, segment)
	if i := slices.IndexFunc(cuts, func(cut *manifest.Cut) bool { return cut.Day == day }); i >= 0 {
		return cuts[i], nil
	}
	return nil, err
}

// PutCuts writes the cuts of closed days, oldest first, as a segment. Unless it fails, the caller holds the segment
// in live, and releases it once an edit has named it.
func (o *Owner) PutCuts(ctx context.Context, cuts []*manifest.Cut, live *version.Files) (manifest.CutSegment, error) {
	name := o.newSegmentName("cuts")
	live.Hold(name)
	written, err := putSegment(ctx, o, name, cuts)
	if err != nil {
		live.Release(name)
		return manifest.CutSegment{}, err
	}
	latest := slices.MaxFunc(cuts, func(a, b *manifest.Cut) int { return a.Time.Compare(b.Time) })
	return manifest.CutSegment{Segment: written, FirstDay: cuts[0].Day, LastDay: cuts[len(cuts)-1].Day, LastTime: latest.Time}, nil
}

// AmendCuts writes a segment again with what amend gives for each cut, unless that is the cut itself every time. It
// gives the edits that put the new segment in place of the old, and a release to call once they have been applied.
func (o *Owner) AmendCuts(ctx context.Context, segment manifest.CutSegment, live *version.Files,
	amend func(*manifest.Cut) (*manifest.Cut, error)) (edits []version.Edit, release func(), err error) {
	cuts, err := o.lake.ReadCuts(ctx, segment)
	if err != nil {
		return nil, nil, err
	}
	amended := make([]*manifest.Cut, len(cuts))
	for i, cut := range cuts {
		if amended[i], err = amend(cut); err != nil {
			return nil, nil, err
		}
	}
	if slices.Equal(amended, cuts) {
		return nil, func() {}, nil
	}
	replacement, err := o.PutCuts(ctx, amended, live)
	if err != nil {
		return nil, nil, err
	}
	return []version.Edit{version.ReplaceSegment{Segment: replacement}}, func() { live.Release(replacement.Name) }, nil
}
