<?xml version="1.0" encoding="UTF-8"?>
<!-- Hadoop's S3A, for Spark on S3. AWS's bundle is 640 MB, so only the full tests get it, in .tools/jars/aws. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>dredge</groupId>
  <artifactId>aws-jars</artifactId>
  <version>0</version>
  <packaging>pom</packaging>

  <dependencies>
    <dependency>
      <groupId>org.apache.hadoop</groupId>
      <artifactId>hadoop-aws</artifactId>
      <!-- As pyspark's own Hadoop. -->
      <version>3.4.2</version>
    </dependency>
  </dependencies>

  <build>
    <defaultGoal>dependency:copy-dependencies</defaultGoal>
    <plugins>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <version>3.8.1</version>
        <configuration>
          <outputDirectory>${project.basedir}/../../../.tools/jars/aws</outputDirectory>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
