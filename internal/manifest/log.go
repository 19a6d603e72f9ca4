package manifest

// Log is what a checkpoint remembers of the log that has been read, besides its position.
type Log struct{}

// Clone gives a copy that later changes to l do not reach.
func (l Log) Clone() Log { return l }
