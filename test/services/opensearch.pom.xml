<!-- The jars of the test OpenSearch node. Nothing is built. -->
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>daybook</groupId>
  <artifactId>opensearch</artifactId>
  <version>0</version>
  <packaging>pom</packaging>
  <properties><opensearch>2.19.6</opensearch></properties>
  <dependencies>
    <dependency><groupId>org.opensearch</groupId><artifactId>opensearch</artifactId><version>${opensearch}</version></dependency>
    <dependency><groupId>org.opensearch.plugin</groupId><artifactId>transport-netty4-client</artifactId><version>${opensearch}</version></dependency>
    <dependency><groupId>org.apache.logging.log4j</groupId><artifactId>log4j-core</artifactId><version>2.25.4</version></dependency>
  </dependencies>
</project>
