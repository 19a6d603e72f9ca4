// Package sqoop serves Sqoop 1.4's import, list-databases and list-tables from their own command lines, so that a
// script can change its program and nothing else.
package sqoop

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"daybook/internal/fault"
)

// ErrHelp means that the arguments ask for help, and nothing was done.
var ErrHelp = errors.New("help was asked for")

// flagSet lists flags by their long names. Sqoop's grammar is not POSIX's: one dash serves as well as two, and the
// first of two values wins.
type flagSet struct{ valued, switches []string }

var (
	connectionFlags = flagSet{
		// --config belongs to every daybook command, and is not read here.
		valued:   strings.Fields("connect username password password-file fs config"),
		switches: strings.Fields("P help"),
	}
	importFlags = flagSet{
		valued: slices.Concat(connectionFlags.valued, strings.Fields(`table columns where query split-by boundary-query
			num-mappers target-dir warehouse-dir incremental check-column last-value compression-codec
			fields-terminated-by lines-terminated-by enclosed-by optionally-enclosed-by escaped-by null-string
			null-non-string hive-delims-replacement
			input-fields-terminated-by input-lines-terminated-by input-enclosed-by input-optionally-enclosed-by
			input-escaped-by input-null-string input-null-non-string`)),
		switches: slices.Concat(connectionFlags.switches, strings.Fields(`delete-target-dir append compress as-textfile
			as-parquetfile mysql-delimiters hive-drop-import-delims`)),
	}
	shortFlags = map[string]string{"m": "num-mappers", "e": "query", "z": "compress", "c": "config", "h": "help"}
)

// remedies say what to do about those of Sqoop's other flags that scripts often have.
var remedies = []struct{ flags, remedy string }{
	{`driver connection-manager verbose fetch-size outdir bindir class-name package-name jar-file mapreduce-job-name
		hadoop-home hadoop-mapred-home libjars jt files archives skip-dist-cache inline-lob-limit relaxed-isolation`,
		"remove it, as no Java or MapReduce is involved"},
	{"direct", "remove it; values are then spelled as in Sqoop's ordinary imports"},
	{"hive-import hive-table hive-database hive-overwrite create-hive-table hive-partition-key hive-partition-value",
		"import with --target-dir, then run LOAD DATA INPATH in Hive"},
	{"as-avrodatafile as-sequencefile", "use --as-textfile or --as-parquetfile"},
	{"map-column-java map-column-hive", "use CAST in a --query"},
	{"merge-key", "use --append and merge in Hive, or let `daybook run` keep the table"},
	{"autoreset-to-one-mapper", "use -m 1 for a table with no primary key"},
	{"password-alias", "use --password-file"},
	{"conf", "set HADOOP_CONF_DIR"},
}

// arguments are a parsed command line.
type arguments struct {
	// values has each flag that was given, by its long name. A switch has "".
	values map[string]string
	// properties are those of -D.
	properties map[string]string
}

func (a arguments) has(flag string) bool {
	_, given := a.values[flag]
	return given
}

var mappersJoined = regexp.MustCompile(`^-m(\d+)$`)

// lookUp finds the flag that a word names, with a value that is joined to it.
func (s flagSet) lookUp(word string) (flag, value string, joined, known bool) {
	if m := mappersJoined.FindStringSubmatch(word); m != nil {
		word = "-m=" + m[1]
	}
	if !strings.HasPrefix(word, "-") {
		return "", "", false, false
	}
	flag, value, joined = strings.Cut(strings.TrimPrefix(word[1:], "-"), "=")
	if long, found := shortFlags[flag]; found {
		flag = long
	}
	return flag, value, joined, slices.Contains(s.valued, flag) || slices.Contains(s.switches, flag)
}

// parse reads a command line. Its errors quote no value, since any word may be a misplaced password.
func (s flagSet) parse(words []string) (arguments, error) {
	a := arguments{values: map[string]string{}, properties: map[string]string{}}
	previous := "the command"
	for len(words) > 0 {
		word := words[0]
		words = words[1:]
		if property, found := strings.CutPrefix(word, "-D"); found {
			if property == "" && len(words) > 0 {
				property, words = words[0], words[1:]
			}
			key, value, found := strings.Cut(property, "=")
			if !found {
				return a, fault.Setupf("-D needs PROPERTY=VALUE")
			}
			a.properties[key], previous = value, "-D"
			continue
		}
		flag, value, joined, known := s.lookUp(word)
		switch valued := slices.Contains(s.valued, flag); {
		case word == "--" && len(words) == 0:
			continue
		case word == "--":
			return a, fault.Setupf("arguments for a connector, after --, are not supported: remove them")
		case flag == "":
			return a, fault.Setupf("unexpected argument after %s: check its quotes, and that no space follows a line's backslash", previous)
		case !known:
			return a, refuse(word, flag)
		case flag == "help":
			return a, ErrHelp
		case !valued && joined:
			return a, fault.Setupf("--%s takes no value", flag)
		case valued && !joined:
			if len(words) == 0 || s.isFlag(words[0]) {
				return a, fault.Setupf("--%s needs a value", flag)
			}
			value, words = words[0], words[1:]
		}
		// The server would take other bytes for UTF-8, and so match other rows. A password is compared as bytes.
		if !utf8.ValidString(value) && flag != "password" && flag != "config" {
			return a, fault.Setupf("the value of --%s is not UTF-8: save the script in UTF-8, or set the terminal to it", flag)
		}
		if !a.has(flag) {
			a.values[flag] = unquote(value)
		}
		previous = "--" + flag
	}
	return a, nil
}

func (s flagSet) isFlag(word string) bool {
	_, _, joined, known := s.lookUp(word)
	return known && !joined
}

var flagSpelling = regexp.MustCompile(`^--?[a-zA-Z][a-zA-Z0-9-]*`)

func refuse(word, flag string) error {
	for _, r := range remedies {
		if slices.Contains(strings.Fields(r.flags), flag) {
			return fault.Setupf("%s is not supported: %s", flagSpelling.FindString(word), r.remedy)
		}
	}
	name := flagSpelling.FindString(word)
	// A password may be joined to these, as the mysql client has it.
	for _, prefix := range []string{"--password", "-p", "-P"} {
		if strings.HasPrefix(word, prefix) && name != prefix {
			name = prefix + "..."
		}
	}
	return fault.Setupf("the flag %s is not supported: --help lists those that are", name)
}

// unquote takes off one pair of quotes that the shell has left.
func unquote(value string) string {
	if n := len(value); n >= 2 && value[0] == value[n-1] && (value[0] == '"' || value[0] == '\'') {
		return value[1 : n-1]
	}
	return value
}
