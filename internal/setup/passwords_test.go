package setup

import (
	"strings"
	"testing"

	"daybook/internal/row"
)

func TestWhichColumnsAreNamedLikePasswords(t *testing.T) {
	for _, c := range []struct {
		kind  row.Kind
		names string
		want  bool
	}{
		{row.Text, `password PASSWD pwd pw pass psw passphrase password_hash PasswordHash passwordhash hashed_password encrypted_password
			user_pass userPwd loginpwd pass_word pw_hash password2 password_salt password_confirmation reset_password_token 登录密码`, true},
		{row.Text, `password_changed_at passwordUpdatedAt password_type has_password pwd_expiry passport passenger bypass compass
			boarding_pass pass_rate ipswich upward`, false},
		{row.Binary, "password", true},
		{row.Int, "pay_password pwd", true},
		{row.Int, "pass password_attempts pwd_errors is_default_password", false},
		{row.DateTime, "password_reset last_password", false},
	} {
		for name := range strings.FieldsSeq(c.names) {
			if got := isPassword(&row.Column{Name: name, Type: row.Type{Kind: c.kind}}); got != c.want {
				t.Errorf("%s of kind %s: got %t", name, c.kind, got)
			}
		}
	}
}
