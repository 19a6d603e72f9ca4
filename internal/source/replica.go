package source

import "strings"

// replication is a server's standing as a replica.
type replication struct {
	replica bool // it has a source, and has not been promoted
	lagging bool
	hidden  bool // MariaDB shows the details only with a grant of its own
}

// oldTerms spells the columns of SHOW REPLICA STATUS as older servers do.
var oldTerms = strings.NewReplacer("Replica", "Slave", "Source", "Master")

func (c *Conn) replication() (replication, error) {
	query := "SHOW SLAVE STATUS"
	switch info := c.server.Info; {
	case info.MariaDB:
		query = "SHOW ALL SLAVES STATUS"
	case info.MySQLSince(8, 0, 22):
		query = "SHOW REPLICA STATUS"
	}
	channels, err := c.Records(query)
	if denied(err) && c.server.Info.MariaDB {
		return c.hiddenReplication()
	}
	if len(channels) == 0 {
		return replication{}, err
	}
	v, err := c.variables("read_only")
	var r replication
	for _, record := range channels {
		channel := make(Record, len(record))
		for name, value := range record {
			channel[oldTerms.Replace(name)] = value
		}
		if v["read_only"] == "OFF" && channel["Slave_IO_Running"] == "No" && channel["Slave_SQL_Running"] == "No" {
			continue
		}
		r.replica = true
		r.lagging = r.lagging || !caughtUp(channel)
	}
	return r, err
}

func caughtUp(channel Record) bool {
	return channel["Slave_IO_Running"] == "Yes" && channel["Slave_SQL_Running"] == "Yes" &&
		channel["Relay_Master_Log_File"] == channel["Master_Log_File"] &&
		number(channel["Exec_Master_Log_Pos"]) >= number(channel["Read_Master_Log_Pos"])
}

// hiddenReplication tells a MariaDB replica by what anyone may see. Its lag is unknown, so it counts as lagging.
func (c *Conn) hiddenReplication() (replication, error) {
	v, err := c.variables("read_only", "gtid_slave_pos")
	if err != nil {
		return replication{}, err
	}
	status, err := c.pairs("SHOW GLOBAL STATUS LIKE 'Slaves_running'")
	replica := number(status["Slaves_running"]) > 0 || v["read_only"] != "OFF" && v["gtid_slave_pos"] != ""
	return replication{replica: replica, lagging: replica, hidden: true}, err
}
