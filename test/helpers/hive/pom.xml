<!-- The jars of Hive's readers. Nothing is built. -->
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>daybook</groupId>
  <artifactId>hive</artifactId>
  <version>0</version>
  <packaging>pom</packaging>
  <dependencies>
    <!-- It bundles Parquet and most of what it needs; the rest is for running queries. -->
    <dependency>
      <groupId>org.apache.hive</groupId><artifactId>hive-exec</artifactId><version>3.1.2</version>
      <exclusions><exclusion><groupId>*</groupId><artifactId>*</artifactId></exclusion></exclusions>
    </dependency>
    <dependency><groupId>org.apache.hadoop</groupId><artifactId>hadoop-client</artifactId><version>3.1.3</version></dependency>
    <dependency><groupId>org.antlr</groupId><artifactId>antlr-runtime</artifactId><version>3.5.2</version></dependency>
    <!-- An LZO codec for Hadoop in pure Java. -->
    <dependency><groupId>io.airlift</groupId><artifactId>aircompressor</artifactId><version>0.27</version></dependency>
  </dependencies>
</project>
