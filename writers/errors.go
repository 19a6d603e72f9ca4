package writers

import "errors"

// ErrValue marks a value that an output cannot take as it is configured. It stops that table's output alone.
var ErrValue = errors.New("a value cannot be written")
