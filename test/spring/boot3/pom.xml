<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>tidings</groupId>
    <artifactId>forum</artifactId>
    <version>0</version>
  </parent>
  <artifactId>forum-boot3</artifactId>
</project>
