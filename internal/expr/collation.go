package expr

import "daybook/internal/row"

const literalCollation = "utf8mb4_general_ci"

type coercibility uint8

const implicit coercibility = 2

type collation struct{ name, charset string }

func findCollation(name string) *collation { return &collation{name, row.CharsetOf(name)} }
