package source

import (
	"slices"
	"strings"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"

	"daybook/internal/gtid"
)

// Replication is a server's standing as a replica.
type Replication struct {
	// Channels is empty on a primary, and on the single primary of a group.
	Channels []Channel
	ReadOnly bool
	// Timeout is how long a channel looks connected after its source has gone silent.
	Timeout time.Duration

	// unlogged names the setting that keeps what is replicated out of the binlog, if it does.
	unlogged string
	// missingGrant is the GRANT without which a channel's state cannot be seen. That channel is never level.
	missingGrant string
}

// Channel is one way in which transactions reach a replica: from one source, or from its group.
type Channel struct {
	// SourceID is the source's server_id. It is 0 for a group, and where it is unknown.
	SourceID uint32
	IsGroup  bool
	// Connected is set while transactions are both fetched and applied, and Stopped where neither is even tried.
	Connected, Stopped bool
	// Backlog is set while some have been fetched and not applied.
	Backlog bool
	// Delay is the age of the transaction that is being applied, which a group does not tell.
	Delay time.Duration
}

// Level reports whether the channel has applied all that it knows of. Its source may be behind in turn, or may
// have gone silent less than the Timeout ago.
func (c Channel) Level() bool { return c.Connected && !c.Backlog }

// Lagging reports whether any channel is not level.
func (r Replication) Lagging() bool {
	return slices.ContainsFunc(r.Channels, func(c Channel) bool { return !c.Level() })
}

// Detached reports whether a replica takes writes and has all its channels stopped. It may have been promoted, or
// merely paused.
func (r Replication) Detached() bool {
	isTrying := func(c Channel) bool { return !c.Stopped }
	return len(r.Channels) > 0 && !r.ReadOnly && !slices.ContainsFunc(r.Channels, isTrying)
}

// Unlogged gives the fatal problem of a replica that applies transactions without logging them.
func (r Replication) Unlogged() (problem Problem, found bool) {
	if r.unlogged == "" || len(r.Channels) == 0 || r.Detached() {
		return Problem{}, false
	}
	return Problem{
		Fatal:  true,
		What:   r.unlogged + " is OFF, so this replica does not log what it replicates",
		Remedy: "set " + r.unlogged + "=ON under [mysqld] in my.cnf, and restart the server",
	}, true
}

func (c *Conn) replication() (Replication, error) {
	logsReplicated := "log_slave_updates"
	if c.server.Info.MySQLSince(8, 0, 26) {
		logsReplicated = "log_replica_updates"
	}
	v, err := c.variables("read_only", "slave_net_timeout", "replica_net_timeout", "gtid_slave_pos", logsReplicated,
		"group_replication_group_name", "group_replication_single_primary_mode")
	if err != nil {
		return Replication{}, err
	}
	seconds := max(number(v["slave_net_timeout"]), number(v["replica_net_timeout"]))
	r := Replication{ReadOnly: v["read_only"] != "OFF", Timeout: time.Duration(seconds) * time.Second}
	if v[logsReplicated] == "OFF" {
		r.unlogged = logsReplicated
	}
	r.Channels, err = c.channels()
	if denied(err) && c.server.Info.MariaDB {
		return c.withHiddenChannel(r, v["gtid_slave_pos"] != "")
	}
	isSinglePrimary := v["group_replication_single_primary_mode"] == "ON" && !r.ReadOnly
	if err != nil || v["group_replication_group_name"] == "" || isSinglePrimary {
		return r, err
	}
	group, err := c.groupChannel()
	if denied(err) {
		r.missingGrant = c.server.grant("SELECT", "performance_schema")
	} else if err != nil && !HasCode(err, mysql.ER_NO_SUCH_TABLE) {
		return r, err
	}
	// A replica that only has the settings of a group is fed by its other channels.
	if !group.Stopped || len(r.Channels) == 0 {
		r.Channels = append(r.Channels, group)
	}
	return r, nil
}

// oldTerms spells the columns of SHOW REPLICA STATUS as older servers do.
var oldTerms = strings.NewReplacer("Replica", "Slave", "Source", "Master")

// channels lists all channels but those of a group.
func (c *Conn) channels() ([]Channel, error) {
	query := "SHOW SLAVE STATUS"
	switch info := c.server.Info; {
	case info.MariaDB:
		query = "SHOW ALL SLAVES STATUS"
	case info.MySQLSince(8, 0, 22):
		query = "SHOW REPLICA STATUS"
	}
	records, err := c.Records(query)
	var channels []Channel
	for _, record := range records {
		status := make(Record, len(record))
		for name, value := range record {
			status[oldTerms.Replace(name)] = value
		}
		if !strings.HasPrefix(status["Channel_Name"], "group_replication_") {
			channels = append(channels, channelOf(status))
		}
	}
	return channels, err
}

func channelOf(status Record) Channel {
	fetching := status["Slave_IO_Running"]
	applying := status["Slave_SQL_Running"]
	return Channel{
		SourceID:  uint32(number(status["Master_Server_Id"])),
		Connected: fetching == "Yes" && applying == "Yes",
		Stopped:   fetching == "No" && applying == "No",
		Backlog: status["Relay_Master_Log_File"] != status["Master_Log_File"] ||
			number(status["Exec_Master_Log_Pos"]) < number(status["Read_Master_Log_Pos"]),
		Delay: time.Duration(number(status["Seconds_Behind_Master"])) * time.Second,
	}
}

// withHiddenChannel tells a MariaDB replica by what anyone may see.
func (c *Conn) withHiddenChannel(r Replication, hasReplicated bool) (Replication, error) {
	status, err := c.pairs("SHOW GLOBAL STATUS LIKE 'Slaves_running'")
	running := number(status["Slaves_running"]) > 0
	if running || hasReplicated {
		r.Channels = []Channel{{Stopped: !running}}
		r.missingGrant = c.server.grant("SLAVE MONITOR", "")
	}
	return r, err
}

// groupQuestion asks how a member of a group stands. Its transactions are queued twice: until they are certified,
// and then until they are applied. The queues are read in that order, so that none slips between them.
const groupQuestion = `SELECT
	(SELECT MEMBER_STATE FROM performance_schema.replication_group_members WHERE MEMBER_ID = @@server_uuid) AS state,
	(SELECT 2 * SUM(MEMBER_STATE <> 'UNREACHABLE') > COUNT(*) FROM performance_schema.replication_group_members) AS has_majority,
	(SELECT COUNT_TRANSACTIONS_IN_QUEUE FROM performance_schema.replication_group_member_stats WHERE MEMBER_ID = @@server_uuid) AS uncertified,
	(SELECT RECEIVED_TRANSACTION_SET FROM performance_schema.replication_connection_status
		WHERE CHANNEL_NAME = 'group_replication_applier') AS received,
	@@global.gtid_executed AS executed`

func (c *Conn) groupChannel() (Channel, error) {
	records, err := c.Records(groupQuestion)
	if err != nil || len(records) == 0 {
		return Channel{}, err
	}
	member := records[0]
	received, err := gtid.ParseSet(member["received"])
	if err != nil {
		return Channel{}, err
	}
	executed, err := gtid.ParseSet(member["executed"])
	return Channel{
		IsGroup:   true,
		Connected: member["state"] == "ONLINE" && member["has_majority"] == "1",
		Stopped:   member["state"] == "OFFLINE" || member["state"] == "",
		Backlog:   number(member["uncertified"]) > 0 || !executed.Contains(received),
	}, err
}
