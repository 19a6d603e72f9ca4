package fault_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"daybook/internal/fault"
)

func TestAShellGetsEachOperandAsItIs(t *testing.T) {
	names := []string{
		"-dash", "plain", "", "two  spaces", "x$(echo y)", "$HOME", "it's", `"quoted"`, "a`echo b`", "a;b|c&d", "*", "~", "#1", "!!",
		`back\slash`, "tab\tand\nline", "`\\c\\n %s 1", "订单`'",
	}
	command := fault.Command("show", names...)
	typed := strings.Trim(command, "`")
	if strings.ContainsAny(typed, "`\t\n") {
		t.Errorf("%s cannot be copied from a message", command)
	}
	for _, shell := range []string{"sh", "bash"} {
		output, err := exec.Command(shell, "-c", `show() { printf '%s\0' "$@"; }; `+typed).Output()
		got := strings.Split(strings.TrimSuffix(string(output), "\x00"), "\x00")
		if want := append([]string{"--"}, names...); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s got %q, %v; want %q", shell, got, err, want)
		}
	}
}

func TestOrdinaryNamesStayPlain(t *testing.T) {
	if got := fault.Command("daybook rebuild", "2020-06-14", "shop.order_info"); got != "`daybook rebuild 2020-06-14 shop.order_info`" {
		t.Errorf("got %s", got)
	}
}
