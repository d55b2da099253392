return steps[ARGV[1]](cjson.decode(ARGV[4]), unpack(ARGV, 5))
