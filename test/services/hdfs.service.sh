# HDFS: a NameNode and two DataNodes.

start_hdfs() {
  "$here/install" hadoop
  local url=hdfs://127.0.0.1:$(free_port 18020) node
  local java=(java -Xmx384m -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -Djava.net.preferIPv4Stack=true
    --add-opens=java.base/java.lang=ALL-UNNAMED -Djava.io.tmpdir="$PWD" -cp "$PWD:$tools/hadoop/lib/*")

  cat >log4j.properties <<END
log4j.rootLogger=INFO,out
log4j.appender.out=org.apache.log4j.ConsoleAppender
log4j.appender.out.layout=org.apache.log4j.PatternLayout
log4j.appender.out.layout.ConversionPattern=%d %p %c{1}: %m%n
log4j.logger.org.apache.hadoop.hdfs.server.namenode.FSNamesystem.audit=WARN
log4j.logger.org.apache.hadoop.hdfs.server.datanode.DataNode.clienttrace=WARN
END
  hadoop_configuration >core-site.xml <<END
fs.defaultFS $url
hadoop.tmp.dir $PWD/\${node}
END
  hadoop_configuration >hdfs-site.xml <<END
dfs.replication 2
dfs.heartbeat.interval 1
dfs.namenode.http-address 127.0.0.1:0
dfs.namenode.fs-limits.min-block-size 0
dfs.namenode.edits.noeditlogchannelflush true
dfs.namenode.redundancy.considerLoad false
dfs.datanode.hostname 127.0.0.1
dfs.datanode.address 127.0.0.1:0
dfs.datanode.ipc.address 127.0.0.1:0
dfs.datanode.http.address 127.0.0.1:0
END

  "${java[@]}" -Dnode=namenode org.apache.hadoop.hdfs.server.namenode.NameNode -format >format.log 2>&1 || {
    tail -n 30 format.log >&2
    exit 1
  }
  spawn namenode "${java[@]}" -Dnode=namenode org.apache.hadoop.hdfs.server.namenode.NameNode
  for node in datanode1 datanode2; do
    spawn $node "${java[@]}" -Dnode=$node org.apache.hadoop.hdfs.server.datanode.DataNode
  done
  for node in datanode1 datanode2; do
    await grep -q 'Successfully sent block report' $node.log
  done
  echo "export DAYBOOK_TEST_HDFS=$url" >env
}

# hadoop_configuration turns lines of "name value" into Hadoop's XML.
hadoop_configuration() {
  echo '<configuration>'
  sed -E 's|^([^ ]+) (.*)|<property><name>\1</name><value>\2</value></property>|'
  echo '</configuration>'
}
