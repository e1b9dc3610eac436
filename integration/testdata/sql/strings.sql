CREATE TABLE s (v text);
--> CREATE TABLE
INSERT INTO s VALUES (''), (' '), ('abc'), ('  Hello, World  '), ('héllo wörld'), ('日本語テキスト'), ('a,b,,c'), ('it''s "q" \ x'), ('ABC_def%'), (E'two\nlines'), ('foo123bar45'), (NULL);
--> INSERT 0 12
SELECT v, length(v), octet_length(v), bit_length(v), upper(v), lower(v), initcap(v), reverse(v), ascii(v), md5(v), btrim(v), ltrim(v, ' H'), trim(trailing 'c' from v), trim(both from v), repeat(v, 2), v || 1, 2.50 || v FROM s;
--> v text | length integer | octet_length integer | bit_length integer | upper text | lower text | initcap text | reverse text | ascii integer | md5 text | btrim text | ltrim text | rtrim text | btrim text | repeat text | ?column? text | ?column? text
--> "  Hello, World  " | 16 | 16 | 128 | "  HELLO, WORLD  " | "  hello, world  " | "  Hello, World  " | "  dlroW ,olleH  " | 32 | b91b2ad9c46532aff76335a1da994abb | Hello, World | "ello, World  " | "  Hello, World  " | Hello, World | "  Hello, World    Hello, World  " | "  Hello, World  1" | "2.50  Hello, World  "
--> " " | 1 | 1 | 8 | " " | " " | " " | " " | 32 | 7215ee9c7d9dc229d2921a40e899ec5f | "" | "" | " " | "" | "  " | " 1" | "2.50 "
--> "" | 0 | 0 | 0 | "" | "" | "" | "" | 0 | d41d8cd98f00b204e9800998ecf8427e | "" | "" | "" | "" | "" | 1 | 2.50
--> "two\nlines" | 9 | 9 | 72 | "TWO\nLINES" | "two\nlines" | "Two\nLines" | "senil\nowt" | 116 | 4133359cfba1255baeb0512525a1955b | "two\nlines" | "two\nlines" | "two\nlines" | "two\nlines" | "two\nlinestwo\nlines" | "two\nlines1" | "2.50two\nlines"
--> ABC_def% | 8 | 8 | 64 | ABC_DEF% | abc_def% | Abc_Def% | %fed_CBA | 65 | 99b9393f6a6f0e316af3ac11d8e1ec84 | ABC_def% | ABC_def% | ABC_def% | ABC_def% | ABC_def%ABC_def% | ABC_def%1 | 2.50ABC_def%
--> NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL
--> a,b,,c | 6 | 6 | 48 | A,B,,C | a,b,,c | A,B,,C | c,,b,a | 97 | e25525e3d41f57be29ab0ecf3365ba14 | a,b,,c | a,b,,c | a,b,, | a,b,,c | a,b,,ca,b,,c | a,b,,c1 | 2.50a,b,,c
--> abc | 3 | 3 | 24 | ABC | abc | Abc | cba | 97 | 900150983cd24fb0d6963f7d28e17f72 | abc | abc | ab | abc | abcabc | abc1 | 2.50abc
--> foo123bar45 | 11 | 11 | 88 | FOO123BAR45 | foo123bar45 | Foo123bar45 | 54rab321oof | 102 | 781152cdb27c69a1d1e7f2f146ca9785 | foo123bar45 | foo123bar45 | foo123bar45 | foo123bar45 | foo123bar45foo123bar45 | foo123bar451 | 2.50foo123bar45
--> héllo wörld | 11 | 13 | 104 | HÉLLO WÖRLD | héllo wörld | Héllo Wörld | dlröw olléh | 104 | ed0c22cc110ede12327851863c078138 | héllo wörld | héllo wörld | héllo wörld | héllo wörld | héllo wörldhéllo wörld | héllo wörld1 | 2.50héllo wörld
--> it's "q" \ x | 12 | 12 | 96 | IT'S "Q" \ X | it's "q" \ x | It'S "Q" \ X | x \ "q" s'ti | 105 | f691d3a2fc5936d05b8a16e604c96c62 | it's "q" \ x | it's "q" \ x | it's "q" \ x | it's "q" \ x | it's "q" \ xit's "q" \ x | it's "q" \ x1 | 2.50it's "q" \ x
--> 日本語テキスト | 7 | 21 | 168 | 日本語テキスト | 日本語テキスト | 日本語テキスト | トスキテ語本日 | 26085 | 291a033f45232d75458716bcc03d90a0 | 日本語テキスト | 日本語テキスト | 日本語テキスト | 日本語テキスト | 日本語テキスト日本語テキスト | 日本語テキスト1 | 2.50日本語テキスト
--> SELECT 12
SELECT v, n, left(v, n), right(v, n), substr(v, n), substring(v from n for 2), lpad(v, n, 'xy'), rpad(v, n), split_part(v, ',', nullif(n, 0)), repeat(v, n) FROM s, unnest(ARRAY[-2, 0, 1, 3, 20]) n;
--> v text | n integer | left text | right text | substr text | substring text | lpad text | rpad text | split_part text | repeat text
--> "  Hello, World  " | -2 | "  Hello, World" | "Hello, World  " | "  Hello, World  " | "" | "" | "" | "  Hello" | ""
--> "  Hello, World  " | 0 | "" | "" | "  Hello, World  " | " " | "" | "" | NULL | ""
--> "  Hello, World  " | 1 | " " | " " | "  Hello, World  " | "  " | " " | " " | "  Hello" | "  Hello, World  "
--> "  Hello, World  " | 20 | "  Hello, World  " | "  Hello, World  " | "" | "" | "xyxy  Hello, World  " | "  Hello, World      " | "" | "  Hello, World    Hello, World    Hello, World    Hello, World    Hello, World    Hello, World    Hello, World    Hello, World    Hello, World    Hello, World    Hello, World    Hello, World    Hello, World    Hello, World    Hello, World    Hello, World    Hello, World    Hello, World    Hello, World    Hello, World  "
--> "  Hello, World  " | 3 | "  H" | "d  " | "Hello, World  " | He | "  H" | "  H" | "" | "  Hello, World    Hello, World    Hello, World  "
--> " " | -2 | "" | "" | " " | "" | "" | "" | "" | ""
--> " " | 0 | "" | "" | " " | " " | "" | "" | NULL | ""
--> " " | 1 | " " | " " | " " | " " | " " | " " | " " | " "
--> " " | 20 | " " | " " | "" | "" | "xyxyxyxyxyxyxyxyxyx " | "                    " | "" | "                    "
--> " " | 3 | " " | " " | "" | "" | "xy " | "   " | "" | "   "
--> "" | -2 | "" | "" | "" | "" | "" | "" | "" | ""
--> "" | 0 | "" | "" | "" | "" | "" | "" | NULL | ""
--> "" | 1 | "" | "" | "" | "" | x | " " | "" | ""
--> "" | 20 | "" | "" | "" | "" | xyxyxyxyxyxyxyxyxyxy | "                    " | "" | ""
--> "" | 3 | "" | "" | "" | "" | xyx | "   " | "" | ""
--> "two\nlines" | -2 | "two\nlin" | "o\nlines" | "two\nlines" | "" | "" | "" | "" | ""
--> "two\nlines" | 0 | "" | "" | "two\nlines" | t | "" | "" | NULL | ""
--> "two\nlines" | 1 | t | s | "two\nlines" | tw | t | t | "two\nlines" | "two\nlines"
--> "two\nlines" | 20 | "two\nlines" | "two\nlines" | "" | "" | "xyxyxyxyxyxtwo\nlines" | "two\nlines           " | "" | "two\nlinestwo\nlinestwo\nlinestwo\nlinestwo\nlinestwo\nlinestwo\nlinestwo\nlinestwo\nlinestwo\nlinestwo\nlinestwo\nlinestwo\nlinestwo\nlinestwo\nlinestwo\nlinestwo\nlinestwo\nlinestwo\nlinestwo\nlines"
--> "two\nlines" | 3 | two | nes | "o\nlines" | "o\n" | two | two | "" | "two\nlinestwo\nlinestwo\nlines"
--> ABC_def% | -2 | ABC_de | C_def% | ABC_def% | "" | "" | "" | "" | ""
--> ABC_def% | 0 | "" | "" | ABC_def% | A | "" | "" | NULL | ""
--> ABC_def% | 1 | A | % | ABC_def% | AB | A | A | ABC_def% | ABC_def%
--> ABC_def% | 20 | ABC_def% | ABC_def% | "" | "" | xyxyxyxyxyxyABC_def% | "ABC_def%            " | "" | ABC_def%ABC_def%ABC_def%ABC_def%ABC_def%ABC_def%ABC_def%ABC_def%ABC_def%ABC_def%ABC_def%ABC_def%ABC_def%ABC_def%ABC_def%ABC_def%ABC_def%ABC_def%ABC_def%ABC_def%
--> ABC_def% | 3 | ABC | ef% | C_def% | C_ | ABC | ABC | "" | ABC_def%ABC_def%ABC_def%
--> NULL | -2 | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL
--> NULL | 0 | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL
--> NULL | 1 | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL
--> NULL | 20 | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL
--> NULL | 3 | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL
--> and 30 more, with the hash 65804ba7a16967d8ffb7a7cb
--> SELECT 60
SELECT v, position('l' in v), strpos(v, ''), replace(v, 'l', 'LL'), replace(v, '', 'x'), translate(v, 'lo日', 'L'), overlay(v placing 'XX' from 2), overlay(v placing 'X' from 2 for 3), starts_with(v, 'a'), v ^@ '', v < 'b', v BETWEEN 'A' AND 'b' FROM s;
--> v text | position integer | strpos integer | replace text | replace text | translate text | overlay text | overlay text | starts_with boolean | ?column? boolean | ?column? boolean | ?column? boolean
--> "  Hello, World  " | 5 | 1 | "  HeLLLLo, WorLLd  " | "  Hello, World  " | "  HeLL, WrLd  " | " XXello, World  " | " Xllo, World  " | f | t | t | f
--> " " | 0 | 1 | " " | " " | " " | " XX" | " X" | f | t | t | f
--> "" | 0 | 1 | "" | "" | "" | XX | X | f | t | t | f
--> "two\nlines" | 5 | 1 | "two\nLLines" | "two\nlines" | "tw\nLines" | "tXX\nlines" | tXlines | f | t | f | f
--> ABC_def% | 0 | 1 | ABC_def% | ABC_def% | ABC_def% | AXX_def% | AXdef% | f | t | t | t
--> NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL
--> a,b,,c | 0 | 1 | a,b,,c | a,b,,c | a,b,,c | aXX,,c | aX,c | t | t | t | t
--> abc | 0 | 1 | abc | abc | abc | aXX | aX | t | t | t | t
--> foo123bar45 | 0 | 1 | foo123bar45 | foo123bar45 | f123bar45 | fXX123bar45 | fX23bar45 | f | t | f | f
--> héllo wörld | 3 | 1 | héLLLLo wörLLd | héllo wörld | héLL wörLd | hXXlo wörld | hXo wörld | f | t | f | f
--> it's "q" \ x | 0 | 1 | it's "q" \ x | it's "q" \ x | it's "q" \ x | iXXs "q" \ x | iX "q" \ x | f | t | f | f
--> 日本語テキスト | 0 | 1 | 日本語テキスト | 日本語テキスト | 本語テキスト | 日XXテキスト | 日Xキスト | f | t | f | f
--> SELECT 12
SELECT v, quote_ident(v), quote_literal(v), quote_nullable(v), concat(v, 1, NULL, true), concat_ws('-', v, NULL, 2.0), format('%s|%L|%5s|%-5s|%%', v, v, 'a', 'b'), string_to_array(v, ','), string_to_array(v, NULL), string_to_array(v, ',', ''), string_to_array(v, '') FROM s;
--> v text | quote_ident text | quote_literal text | quote_nullable text | concat text | concat_ws text | format text | string_to_array text[] | string_to_array text[] | string_to_array text[] | string_to_array text[]
--> "  Hello, World  " | "\"  Hello, World  \"" | '  Hello, World  ' | '  Hello, World  ' | "  Hello, World  1t" | "  Hello, World  -2.0" | "  Hello, World  |'  Hello, World  '|    a|b    |%" | {"  Hello"," World  "} | {" "," ",H,e,l,l,o,","," ",W,o,r,l,d," "," "} | {"  Hello"," World  "} | {"  Hello, World  "}
--> " " | "\" \"" | ' ' | ' ' | " 1t" | " -2.0" | " |' '|    a|b    |%" | {" "} | {" "} | {" "} | {" "}
--> "" | "\"\"" | '' | '' | 1t | -2.0 | "|''|    a|b    |%" | {} | {} | {} | {}
--> "two\nlines" | "\"two\nlines\"" | "'two\nlines'" | "'two\nlines'" | "two\nlines1t" | "two\nlines-2.0" | "two\nlines|'two\nlines'|    a|b    |%" | "{\"two\nlines\"}" | "{t,w,o,\"\n\",l,i,n,e,s}" | "{\"two\nlines\"}" | "{\"two\nlines\"}"
--> ABC_def% | "\"ABC_def%\"" | 'ABC_def%' | 'ABC_def%' | ABC_def%1t | ABC_def%-2.0 | "ABC_def%|'ABC_def%'|    a|b    |%" | {ABC_def%} | {A,B,C,_,d,e,f,%} | {ABC_def%} | {ABC_def%}
--> NULL | NULL | NULL | "NULL" | 1t | 2.0 | "|NULL|    a|b    |%" | NULL | NULL | NULL | NULL
--> a,b,,c | "\"a,b,,c\"" | 'a,b,,c' | 'a,b,,c' | a,b,,c1t | a,b,,c-2.0 | "a,b,,c|'a,b,,c'|    a|b    |%" | {a,b,"",c} | {a,",",b,",",",",c} | {a,b,NULL,c} | {"a,b,,c"}
--> abc | abc | 'abc' | 'abc' | abc1t | abc-2.0 | "abc|'abc'|    a|b    |%" | {abc} | {a,b,c} | {abc} | {abc}
--> foo123bar45 | foo123bar45 | 'foo123bar45' | 'foo123bar45' | foo123bar451t | foo123bar45-2.0 | "foo123bar45|'foo123bar45'|    a|b    |%" | {foo123bar45} | {f,o,o,1,2,3,b,a,r,4,5} | {foo123bar45} | {foo123bar45}
--> héllo wörld | "\"héllo wörld\"" | 'héllo wörld' | 'héllo wörld' | héllo wörld1t | héllo wörld-2.0 | "héllo wörld|'héllo wörld'|    a|b    |%" | {"héllo wörld"} | {h,é,l,l,o," ",w,ö,r,l,d} | {"héllo wörld"} | {"héllo wörld"}
--> it's "q" \ x | "\"it's \"\"q\"\" \\ x\"" | E'it''s "q" \\ x' | E'it''s "q" \\ x' | it's "q" \ x1t | it's "q" \ x-2.0 | "it's \"q\" \\ x|E'it''s \"q\" \\\\ x'|    a|b    |%" | {"it's \"q\" \\ x"} | {i,t,',s," ","\"",q,"\""," ","\\"," ",x} | {"it's \"q\" \\ x"} | {"it's \"q\" \\ x"}
--> 日本語テキスト | "\"日本語テキスト\"" | '日本語テキスト' | '日本語テキスト' | 日本語テキスト1t | 日本語テキスト-2.0 | "日本語テキスト|'日本語テキスト'|    a|b    |%" | {日本語テキスト} | {日,本,語,テ,キ,ス,ト} | {日本語テキスト} | {日本語テキスト}
--> SELECT 12
SELECT format('%2$s %1$s %s', 'a', 'b'), format('%I.%I', 'select', 'Ab'), format('%*s|%-*s|', 4, 'a', 3, 'b'), format('%1$*2$s', 'x', -3), format(NULL), format('%s', ARRAY[1, 2]), format('%s %s', VARIADIC ARRAY['a', 'b']), quote_literal(1.5), quote_literal(true), parse_ident('"A b".c'), chr(233), normalize(U&'\0061\0301'), 'a' IS NORMALIZED;
--> format text = b a b
--> format text = "\"select\".\"Ab\""
--> format text = "   a|b  |"
--> format text = "x  "
--> format text = NULL
--> format text = {1,2}
--> format text = a b
--> quote_literal text = '1.5'
--> quote_literal text = 'true'
--> parse_ident text[] = {"A b",c}
--> chr text = é
--> normalize text = á
--> is_normalized boolean = t
--> SELECT 1
!SELECT format('%s');
--> ERROR 22023
!SELECT format('%d', 1);
--> ERROR 22023
!SELECT format('%I', NULL);
--> ERROR 22004
!SELECT substr('abc', 1, -1);
--> ERROR 22011
!SELECT split_part('a', 'b', 0);
--> ERROR 22023
!SELECT chr(0);
--> ERROR 54000
!SELECT length(1);
--> ERROR 42883

-- char(n) and varchar(n)
SELECT 'ab'::char(4), 'ab'::char(4) || 'x', length('ab '::char(4)), octet_length('ab'::char(4)), 'ab'::char(4) = 'ab', 'ab '::varchar = 'ab'::char(3), 'ab '::text = 'ab'::char(3), 'abcdef'::varchar(3), 'abc'::char, 12345::varchar(3), upper('a'::char(3)), 'a'::char(3) LIKE 'a', concat('a'::char(3), 'b'), 'x'::"char", 'abc'::name;
--> bpchar character(4) = "ab  "
--> ?column? text = abx
--> length integer = 2
--> octet_length integer = 4
--> ?column? boolean = t
--> ?column? boolean = t
--> ?column? boolean = f
--> varchar character varying(3) = abc
--> bpchar character(1) = a
--> varchar character varying(3) = 123
--> upper text = A
--> ?column? boolean = f
--> concat text = a  b
--> char "char" = x
--> name name = abc
--> SELECT 1

-- Bytes
SELECT v, v::bytea, encode(convert_to(v, 'UTF8'), 'base64'), encode(convert_to(v, 'UTF8'), 'escape'), encode(sha256(convert_to(v, 'UTF8')), 'hex'), convert_from(decode(encode(convert_to(repeat(v, 9), 'UTF8'), 'base64'), 'base64'), 'UTF8'), encode(convert_to(repeat(v, 19), 'UTF8'), 'base64') FROM s WHERE strpos(v, '\') = 0;
--> v text | v bytea | encode text | encode text | encode text | convert_from text | encode text
--> "  Hello, World  " | \x202048656c6c6f2c20576f726c642020 | ICBIZWxsbywgV29ybGQgIA== | "  Hello, World  " | a711138e93918c707746aaafe1cc7edc0dff826f763b3c5d6375de92bca445d0 | "  Hello, World    Hello, World    Hello, World    Hello, World    Hello, World    Hello, World    Hello, World    Hello, World    Hello, World  " | "ICBIZWxsbywgV29ybGQgICAgSGVsbG8sIFdvcmxkICAgIEhlbGxvLCBXb3JsZCAgICBIZWxsbywg\nV29ybGQgICAgSGVsbG8sIFdvcmxkICAgIEhlbGxvLCBXb3JsZCAgICBIZWxsbywgV29ybGQgICAg\nSGVsbG8sIFdvcmxkICAgIEhlbGxvLCBXb3JsZCAgICBIZWxsbywgV29ybGQgICAgSGVsbG8sIFdv\ncmxkICAgIEhlbGxvLCBXb3JsZCAgICBIZWxsbywgV29ybGQgICAgSGVsbG8sIFdvcmxkICAgIEhl\nbGxvLCBXb3JsZCAgICBIZWxsbywgV29ybGQgICAgSGVsbG8sIFdvcmxkICAgIEhlbGxvLCBXb3Js\nZCAgICBIZWxsbywgV29ybGQgIA=="
--> " " | \x20 | IA== | " " | 36a9e7f1c95b82ffb99743e0c5c4ce95d83c9a430aac59f84ef3cbfab6145068 | "         " | ICAgICAgICAgICAgICAgICAgIA==
--> "" | \x | "" | "" | e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855 | "" | ""
--> "two\nlines" | \x74776f0a6c696e6573 | dHdvCmxpbmVz | "two\nlines" | edc8c1284585d703bec48f34f842bd911200142ddd602264c77df65168abae1d | "two\nlinestwo\nlinestwo\nlinestwo\nlinestwo\nlinestwo\nlinestwo\nlinestwo\nlinestwo\nlines" | "dHdvCmxpbmVzdHdvCmxpbmVzdHdvCmxpbmVzdHdvCmxpbmVzdHdvCmxpbmVzdHdvCmxpbmVzdHdv\nCmxpbmVzdHdvCmxpbmVzdHdvCmxpbmVzdHdvCmxpbmVzdHdvCmxpbmVzdHdvCmxpbmVzdHdvCmxp\nbmVzdHdvCmxpbmVzdHdvCmxpbmVzdHdvCmxpbmVzdHdvCmxpbmVzdHdvCmxpbmVzdHdvCmxpbmVz\n"
--> ABC_def% | \x4142435f64656625 | QUJDX2RlZiU= | ABC_def% | da8d981e6a5ff47d9445e0419da80d762182d4ba7c792db0312ee969afb408db | ABC_def%ABC_def%ABC_def%ABC_def%ABC_def%ABC_def%ABC_def%ABC_def%ABC_def% | "QUJDX2RlZiVBQkNfZGVmJUFCQ19kZWYlQUJDX2RlZiVBQkNfZGVmJUFCQ19kZWYlQUJDX2RlZiVB\nQkNfZGVmJUFCQ19kZWYlQUJDX2RlZiVBQkNfZGVmJUFCQ19kZWYlQUJDX2RlZiVBQkNfZGVmJUFC\nQ19kZWYlQUJDX2RlZiVBQkNfZGVmJUFCQ19kZWYlQUJDX2RlZiU="
--> a,b,,c | \x612c622c2c63 | YSxiLCxj | a,b,,c | 11fa270fc075dcc5dfda7121ed65bb665670468286b1f2cfe260df31d878ff21 | a,b,,ca,b,,ca,b,,ca,b,,ca,b,,ca,b,,ca,b,,ca,b,,ca,b,,c | "YSxiLCxjYSxiLCxjYSxiLCxjYSxiLCxjYSxiLCxjYSxiLCxjYSxiLCxjYSxiLCxjYSxiLCxjYSxi\nLCxjYSxiLCxjYSxiLCxjYSxiLCxjYSxiLCxjYSxiLCxjYSxiLCxjYSxiLCxjYSxiLCxjYSxiLCxj\n"
--> abc | \x616263 | YWJj | abc | ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad | abcabcabcabcabcabcabcabcabc | "YWJjYWJjYWJjYWJjYWJjYWJjYWJjYWJjYWJjYWJjYWJjYWJjYWJjYWJjYWJjYWJjYWJjYWJjYWJj\n"
--> foo123bar45 | \x666f6f3132336261723435 | Zm9vMTIzYmFyNDU= | foo123bar45 | 8bedc515c2ee66c4194640117b3297cb0d68e96278b6b654b0d03aefd1f510f0 | foo123bar45foo123bar45foo123bar45foo123bar45foo123bar45foo123bar45foo123bar45foo123bar45foo123bar45 | "Zm9vMTIzYmFyNDVmb28xMjNiYXI0NWZvbzEyM2JhcjQ1Zm9vMTIzYmFyNDVmb28xMjNiYXI0NWZv\nbzEyM2JhcjQ1Zm9vMTIzYmFyNDVmb28xMjNiYXI0NWZvbzEyM2JhcjQ1Zm9vMTIzYmFyNDVmb28x\nMjNiYXI0NWZvbzEyM2JhcjQ1Zm9vMTIzYmFyNDVmb28xMjNiYXI0NWZvbzEyM2JhcjQ1Zm9vMTIz\nYmFyNDVmb28xMjNiYXI0NWZvbzEyM2JhcjQ1Zm9vMTIzYmFyNDU="
--> héllo wörld | \x68c3a96c6c6f2077c3b6726c64 | aMOpbGxvIHfDtnJsZA== | h\303\251llo w\303\266rld | a1003f7d04a4115711d0b48a2eaf1359ce565d2d2a6fd65098dfcffadeeef59f | héllo wörldhéllo wörldhéllo wörldhéllo wörldhéllo wörldhéllo wörldhéllo wörldhéllo wörldhéllo wörld | "aMOpbGxvIHfDtnJsZGjDqWxsbyB3w7ZybGRow6lsbG8gd8O2cmxkaMOpbGxvIHfDtnJsZGjDqWxs\nbyB3w7ZybGRow6lsbG8gd8O2cmxkaMOpbGxvIHfDtnJsZGjDqWxsbyB3w7ZybGRow6lsbG8gd8O2\ncmxkaMOpbGxvIHfDtnJsZGjDqWxsbyB3w7ZybGRow6lsbG8gd8O2cmxkaMOpbGxvIHfDtnJsZGjD\nqWxsbyB3w7ZybGRow6lsbG8gd8O2cmxkaMOpbGxvIHfDtnJsZGjDqWxsbyB3w7ZybGRow6lsbG8g\nd8O2cmxkaMOpbGxvIHfDtnJsZA=="
--> 日本語テキスト | \xe697a5e69cace8aa9ee38386e382ade382b9e38388 | 5pel5pys6Kqe44OG44Kt44K544OI | \346\227\245\346\234\254\350\252\236\343\203\206\343\202\255\343\202\271\343\203\210 | 8ad066c6ca423017415d5bb0ae118c6a8ec6c1da0e02a3257afbd7813e1119fa | 日本語テキスト日本語テキスト日本語テキスト日本語テキスト日本語テキスト日本語テキスト日本語テキスト日本語テキスト日本語テキスト | "5pel5pys6Kqe44OG44Kt44K544OI5pel5pys6Kqe44OG44Kt44K544OI5pel5pys6Kqe44OG44Kt\n44K544OI5pel5pys6Kqe44OG44Kt44K544OI5pel5pys6Kqe44OG44Kt44K544OI5pel5pys6Kqe\n44OG44Kt44K544OI5pel5pys6Kqe44OG44Kt44K544OI5pel5pys6Kqe44OG44Kt44K544OI5pel\n5pys6Kqe44OG44Kt44K544OI5pel5pys6Kqe44OG44Kt44K544OI5pel5pys6Kqe44OG44Kt44K5\n44OI5pel5pys6Kqe44OG44Kt44K544OI5pel5pys6Kqe44OG44Kt44K544OI5pel5pys6Kqe44OG\n44Kt44K544OI5pel5pys6Kqe44OG44Kt44K544OI5pel5pys6Kqe44OG44Kt44K544OI5pel5pys\n6Kqe44OG44Kt44K544OI5pel5pys6Kqe44OG44Kt44K544OI5pel5pys6Kqe44OG44Kt44K544OI\n"
--> SELECT 10
SELECT '\x0102'::bytea || '\xff', get_byte('\x0102', 1), set_byte('\x0102', 0, 255), get_bit('\x02'::bytea, 1), bit_count('\xff01'::bytea), substring('\x010203'::bytea from 2), length('\x0102'::bytea), decode('a\000', 'escape'), sha512(''), 'A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11'::uuid;
--> ?column? bytea = \x0102ff
--> get_byte integer = 2
--> set_byte bytea = \xff02
--> get_bit integer = 1
--> bit_count bigint = 9
--> substring bytea = \x0203
--> length integer = 2
--> decode bytea = \x6100
--> sha512 bytea = \xcf83e1357eefb8bdf1542850d66d8007d620e4050b5715dc83f4a921d36ce9ce47d0d13c5d85f2b0ff8318d2877eec2f63b931bd47417a81a538327af927da3e
--> uuid uuid = a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11
--> SELECT 1
!SELECT decode('xyz', 'hex');
--> ERROR 22023
!SELECT convert_from('\xff', 'UTF8');
--> ERROR 22021
!SELECT 'nope'::uuid;
--> ERROR 22P02

-- Patterns
SELECT v, p, v LIKE p, v ILIKE p, v NOT LIKE p, v SIMILAR TO p FROM s, unnest(ARRAY['%', '', '_', 'a%', '%o%o%', 'h_llo%', '%\_%', '%\%', 'abc', '___', '%(b|l)+%', '[a-c]{3}', '%.%']) p;
--> v text | p text | ?column? boolean | ?column? boolean | ?column? boolean | ?column? boolean
--> "  Hello, World  " | "" | f | f | t | f
--> "  Hello, World  " | "%(b|l)+%" | f | f | t | t
--> "  Hello, World  " | % | t | t | f | t
--> "  Hello, World  " | %.% | f | f | t | f
--> "  Hello, World  " | %\% | f | f | t | f
--> "  Hello, World  " | %\_% | f | f | t | f
--> "  Hello, World  " | %o%o% | t | t | f | t
--> "  Hello, World  " | [a-c]{3} | f | f | t | f
--> "  Hello, World  " | _ | f | f | t | f
--> "  Hello, World  " | ___ | f | f | t | f
--> "  Hello, World  " | a% | f | f | t | f
--> "  Hello, World  " | abc | f | f | t | f
--> "  Hello, World  " | h_llo% | f | f | t | f
--> " " | "" | f | f | t | f
--> " " | "%(b|l)+%" | f | f | t | f
--> " " | % | t | t | f | t
--> " " | %.% | f | f | t | f
--> " " | %\% | f | f | t | f
--> " " | %\_% | f | f | t | f
--> " " | %o%o% | f | f | t | f
--> " " | [a-c]{3} | f | f | t | f
--> " " | _ | t | t | f | t
--> " " | ___ | f | f | t | f
--> " " | a% | f | f | t | f
--> " " | abc | f | f | t | f
--> " " | h_llo% | f | f | t | f
--> "" | "" | t | t | f | t
--> "" | "%(b|l)+%" | f | f | t | f
--> "" | % | t | t | f | t
--> "" | %.% | f | f | t | f
--> and 126 more, with the hash 255a582a51bca829aab201f9
--> SELECT 156
SELECT 'a%' LIKE 'a#%' ESCAPE '#', 'a\b' LIKE 'a\b' ESCAPE '', 'abc' LIKE ANY (ARRAY['x%', 'a%']), 'abc' NOT ILIKE ALL (ARRAY['x%', 'A%']), substring('foobar' similar '%#"o_b#"%' escape '#'), substring('foobar' from '#"o_b#"%' for '#');
--> ?column? boolean = t
--> ?column? boolean = t
--> ?column? boolean = t
--> ?column? boolean = f
--> substring text = oob
--> substring text = NULL
--> SELECT 1
SELECT v, p, v ~ p, v ~* p, v !~ p, substring(v from p), regexp_match(v, p), regexp_replace(v, p, '<\&\1>'), regexp_replace(v, p, 'X', 'gi'), regexp_split_to_array(v, p), regexp_count(v, p), regexp_instr(v, p, 2), regexp_substr(v, p, 1, 2)
FROM s, unnest(ARRAY['', 'b*', '^a', 'c$', '\d+', '(\w+)\s+(\w+)', '[[:alpha:]]+', '[^a-z]', 'o.*?l', '.', 'a|ab|abc', '(l)\1', '\mw\w*', 'o(?=r)', '(?<=o)\d', '\y', '(?i)hello', '(x)?(b)', '\s*,\s*', 'l{2}', '[]\\]', 'o.l', '[\d_-]+', '^.*$']) p;
--> v text | p text | ?column? boolean | ?column? boolean | ?column? boolean | substring text | regexp_match text[] | regexp_replace text | regexp_replace text | regexp_split_to_array text[] | regexp_count integer | regexp_instr integer | regexp_substr text
--> "  Hello, World  " | "" | t | t | f | "" | {""} | "<>  Hello, World  " | X X XHXeXlXlXoX,X XWXoXrXlXdX X X | {" "," ",H,e,l,l,o,","," ",W,o,r,l,d," "," "} | 17 | 2 | ""
--> "  Hello, World  " | "a|ab|abc" | f | f | t | NULL | NULL | "  Hello, World  " | "  Hello, World  " | {"  Hello, World  "} | 0 | 0 | NULL
--> "  Hello, World  " | (?<=o)\d | f | f | t | NULL | NULL | "  Hello, World  " | "  Hello, World  " | {"  Hello, World  "} | 0 | 0 | NULL
--> "  Hello, World  " | (?i)hello | t | t | f | Hello | {Hello} | "  <Hello>, World  " | "  X, World  " | {"  ",", World  "} | 1 | 3 | NULL
--> "  Hello, World  " | (\w+)\s+(\w+) | f | f | t | NULL | NULL | "  Hello, World  " | "  Hello, World  " | {"  Hello, World  "} | 0 | 0 | NULL
--> "  Hello, World  " | (l)\1 | t | t | f | l | {l} | "  He<lll>o, World  " | "  HeXo, World  " | {"  He","o, World  "} | 1 | 5 | NULL
--> "  Hello, World  " | (x)?(b) | f | f | t | NULL | NULL | "  Hello, World  " | "  Hello, World  " | {"  Hello, World  "} | 0 | 0 | NULL
--> "  Hello, World  " | . | t | t | f | " " | {" "} | "< > Hello, World  " | XXXXXXXXXXXXXXXX | {"","","","","","","","","","","","","","","","",""} | 16 | 2 | " "
--> "  Hello, World  " | [[:alpha:]]+ | t | t | f | Hello | {Hello} | "  <Hello>, World  " | "  X, X  " | {"  ",", ","  "} | 2 | 3 | World
--> "  Hello, World  " | [\d_-]+ | f | f | t | NULL | NULL | "  Hello, World  " | "  Hello, World  " | {"  Hello, World  "} | 0 | 0 | NULL
--> "  Hello, World  " | []\\] | f | f | t | NULL | NULL | "  Hello, World  " | "  Hello, World  " | {"  Hello, World  "} | 0 | 0 | NULL
--> "  Hello, World  " | [^a-z] | t | t | f | " " | {" "} | "< > Hello, World  " | XXHelloXXWorldXX | {"","","",ello,"","",orld,"",""} | 8 | 2 | " "
--> "  Hello, World  " | \d+ | f | f | t | NULL | NULL | "  Hello, World  " | "  Hello, World  " | {"  Hello, World  "} | 0 | 0 | NULL
--> "  Hello, World  " | \mw\w* | f | t | t | NULL | NULL | "  Hello, World  " | "  Hello, X  " | {"  Hello, World  "} | 0 | 0 | NULL
--> "  Hello, World  " | \s*,\s* | t | t | f | ", " | {", "} | "  Hello<, >World  " | "  HelloXWorld  " | {"  Hello","World  "} | 1 | 8 | NULL
--> "  Hello, World  " | \y | t | t | f | "" | {""} | "  <>Hello, World  " | "  XHelloX, XWorldX  " | {"  ",Hello,", ",World,"  "} | 4 | 3 | ""
--> "  Hello, World  " | ^.*$ | t | t | f | "  Hello, World  " | {"  Hello, World  "} | <  Hello, World  > | X | {"",""} | 1 | 0 | NULL
--> "  Hello, World  " | ^a | f | f | t | NULL | NULL | "  Hello, World  " | "  Hello, World  " | {"  Hello, World  "} | 0 | 0 | NULL
--> "  Hello, World  " | b* | t | t | f | "" | {""} | "<>  Hello, World  " | X X XHXeXlXlXoX,X XWXoXrXlXdX X X | {" "," ",H,e,l,l,o,","," ",W,o,r,l,d," "," "} | 17 | 2 | ""
--> "  Hello, World  " | c$ | f | f | t | NULL | NULL | "  Hello, World  " | "  Hello, World  " | {"  Hello, World  "} | 0 | 0 | NULL
--> "  Hello, World  " | l{2} | t | t | f | ll | {ll} | "  He<ll>o, World  " | "  HeXo, World  " | {"  He","o, World  "} | 1 | 5 | NULL
--> "  Hello, World  " | o(?=r) | t | t | f | o | {o} | "  Hello, W<o>rld  " | "  Hello, WXrld  " | {"  Hello, W","rld  "} | 1 | 11 | NULL
--> "  Hello, World  " | o.*?l | t | t | f | o, Worl | {"o, Worl"} | "  Hell<o, Worl>d  " | "  HellXd  " | {"  Hell","d  "} | 1 | 7 | NULL
--> "  Hello, World  " | o.l | t | t | f | orl | {orl} | "  Hello, W<orl>d  " | "  Hello, WXd  " | {"  Hello, W","d  "} | 1 | 11 | NULL
--> " " | "" | t | t | f | "" | {""} | "<> " | X X | {" "} | 2 | 2 | ""
--> " " | "a|ab|abc" | f | f | t | NULL | NULL | " " | " " | {" "} | 0 | 0 | NULL
--> " " | (?<=o)\d | f | f | t | NULL | NULL | " " | " " | {" "} | 0 | 0 | NULL
--> " " | (?i)hello | f | f | t | NULL | NULL | " " | " " | {" "} | 0 | 0 | NULL
--> " " | (\w+)\s+(\w+) | f | f | t | NULL | NULL | " " | " " | {" "} | 0 | 0 | NULL
--> " " | (l)\1 | f | f | t | NULL | NULL | " " | " " | {" "} | 0 | 0 | NULL
--> and 258 more, with the hash d36a5292298f5c3e311b0113
--> SELECT 288
SELECT regexp_matches('foo1bar22', '([a-z]+)(\d+)', 'g');
--> regexp_matches text[]
--> {bar,22}
--> {foo,1}
--> SELECT 2
SELECT * FROM regexp_split_to_table('a b  c', '\s+') WITH ORDINALITY;
--> regexp_split_to_table text | ordinality bigint
--> a | 1
--> b | 2
--> c | 3
--> SELECT 3
SELECT regexp_like('Ab', 'ab', 'i'), regexp_replace('aaaa', 'a', 'X', 2, 2), regexp_replace('aaaa', 'a', 'X', 2, 0), regexp_replace(E'a\nb', '^', '>', 'gn'), regexp_instr('abcabc', '(b)(c)', 1, 2, 1, '', 1), regexp_substr('a1b2', '([a-z])(\d)', 1, 2, '', 2), 'a b' ~ '(?x) a \  b', 'a.' ~ '***=a.';
--> regexp_like boolean = t
--> regexp_replace text = aaXa
--> regexp_replace text = aXXX
--> regexp_replace text = ">a\n>b"
--> regexp_instr integer = 6
--> regexp_substr text = 2
--> ?column? boolean = t
--> ?column? boolean = t
--> SELECT 1
!SELECT 'a' ~ '(';
--> ERROR 2201B
!SELECT 'a' ~ '[a';
--> ERROR 2201B
!SELECT 'a' ~ '\q';
--> ERROR 2201B
!SELECT regexp_match('a', 'a', 'g');
--> ERROR 22023
!SELECT regexp_replace('a', 'a', 'b', 'z');
--> ERROR 22023
!SELECT 'ab' LIKE 'a\';
--> ERROR 22025
SELECT string_to_table('a,b,,c', ',', '');
--> string_to_table text
--> NULL
--> a
--> b
--> c
--> SELECT 4

-- Bits
SELECT B'101', X'1F', 5::bit(4), (-2)::bit(70), '101'::bit(5), B'101'::bit(2), '101'::bit, B'101'::varbit(2), B'110'::int, ('x' || md5('a'))::bit(32)::int, B'10' || '1', B'10' = '10';
--> ?column? bit = 101
--> ?column? bit = 00011111
--> bit bit(4) = 0101
--> bit bit(70) = 1111111111111111111111111111111111111111111111111111111111111111111110
--> bit bit(5) = 10100
--> bit bit(2) = 10
--> bit bit(1) = 1
--> varbit bit varying(2) = 10
--> int4 integer = 6
--> int4 integer = 214005177
--> ?column? bit varying = 101
--> ?column? boolean = t
--> SELECT 1
!SELECT B'10' & B'1';
--> ERROR 22026
!SELECT '12'::bit(2);
--> ERROR 22P02
SELECT s, p, regexp_match(s, p), regexp_replace(s, p, '<\&>', 'g') FROM unnest(ARRAY['abc123def456', 'foo=1;bar=2;', 'a  [x] b [y]', 'January 5', 'xaab', '']) s, unnest(ARRAY['.*?(\d+).*', '(.*?)(\d+)(.*)', '(?:(.*?)(\d+)(.*)){1,1}', '\w+=(.*?);', '\s*\[.*?\]', '(Jan|January)(.*)', 'a+?|aab', '(\d+){1,2}', '^(.*?;)*$', '(\w??)*?b', '(a|.b*?){2}', '((a)|(.))+?$', '(?i)J(.{0,2}?)U']) p;
--> s text | p text | regexp_match text[] | regexp_replace text
--> "" | "((a)|(.))+?$" | NULL | ""
--> "" | "(Jan|January)(.*)" | NULL | ""
--> "" | "(a|.b*?){2}" | NULL | ""
--> "" | "a+?|aab" | NULL | ""
--> "" | (.*?)(\d+)(.*) | NULL | ""
--> "" | (?:(.*?)(\d+)(.*)){1,1} | NULL | ""
--> "" | (?i)J(.{0,2}?)U | NULL | ""
--> "" | (\d+){1,2} | NULL | ""
--> "" | (\w??)*?b | NULL | ""
--> "" | .*?(\d+).* | NULL | ""
--> "" | \s*\[.*?\] | NULL | ""
--> "" | \w+=(.*?); | NULL | ""
--> "" | ^(.*?;)*$ | {NULL} | <>
--> January 5 | "((a)|(.))+?$" | {5,NULL,5} | <January 5>
--> January 5 | "(Jan|January)(.*)" | {January," 5"} | <January 5>
--> January 5 | "(a|.b*?){2}" | {a} | <Ja><nu><ar><y >5
--> January 5 | "a+?|aab" | {a} | J<a>nu<a>ry 5
--> January 5 | (.*?)(\d+)(.*) | {"January ",5,""} | <January 5>
--> January 5 | (?:(.*?)(\d+)(.*)){1,1} | {"January ",5,""} | <January 5>
--> January 5 | (?i)J(.{0,2}?)U | {an} | <Janu>ary 5
--> January 5 | (\d+){1,2} | {5} | January <5>
--> January 5 | (\w??)*?b | NULL | January 5
--> January 5 | .*?(\d+).* | {5} | <January 5>
--> January 5 | \s*\[.*?\] | NULL | January 5
--> January 5 | \w+=(.*?); | NULL | January 5
--> January 5 | ^(.*?;)*$ | NULL | January 5
--> a  [x] b [y] | "((a)|(.))+?$" | {],NULL,]} | <a  [x] b [y]>
--> a  [x] b [y] | "(Jan|January)(.*)" | NULL | a  [x] b [y]
--> a  [x] b [y] | "(a|.b*?){2}" | {" "} | <a >< [><x]>< b ><[y>]
--> a  [x] b [y] | "a+?|aab" | {a} | <a>  [x] b [y]
--> and 48 more, with the hash 805c9d1a00f200f68f2d3a46
--> SELECT 78
SELECT substring('foobar' SIMILAR '%#"o*#"%' ESCAPE '#'), substring('aaab' SIMILAR 'a*#"a+b#"' ESCAPE '#'), 'a%' SIMILAR TO '[]%a]+', ':x' SIMILAR TO '[a:]%', 'a_' SIMILAR TO '[[:alpha:]_]+';
--> substring text = ""
--> substring text = aaab
--> ?column? boolean = t
--> ?column? boolean = t
--> ?column? boolean = t
--> SELECT 1
SELECT regexp_replace('é a-b_1', '[\W]+', '_', 'g'), regexp_replace('é a-b_1', '[^\W\d]', 'x', 'g'), regexp_replace(E'a\u00a0b', '[\S]', 'x', 'g');
--> regexp_replace text = é_a_b_1
--> regexp_replace text = x x-xx1
--> regexp_replace text = "x\u00a0x"
--> SELECT 1
SELECT 'A' ~ '\101', E'\n' ~ '\012', E'\n' ~ '\cJ', 'aa' ~ '(a)\1', 'a' ~ 'a(?#x)', 'a' ~ '[[.a.]]', 'a' ~ '[[=a=]]';
--> ?column? boolean = t
--> ?column? boolean = t
--> ?column? boolean = t
--> ?column? boolean = t
--> ?column? boolean = t
--> ?column? boolean = t
--> ?column? boolean = t
--> SELECT 1

-- The longest match wins with word boundaries, look-arounds and back references too.
SELECT regexp_replace('New York City', '\y(New York|New York City)\y', 'X'), substring('foobar baz' FROM '\m(?:foo|foobar)');
--> regexp_replace text = X
--> substring text = foobar
--> SELECT 1
SELECT subject, pattern, ARRAY(SELECT regexp_matches(subject, pattern, 'g')::text)
FROM unnest(ARRAY['10 kg', 'abab ab', 'aab abb', 'b', '']) subject, unnest(ARRAY[
  '(?<=\d )(k|kg)', '(a|ab)(?!a)', '(?<!a)(b*?)\M', '\Y.+?\y', '(a|ab)\1', '(a)?b\1', '(a*)b\1*', '(\w+) \1|b', '(?=(a))(\w)',
  '(a?(?:ab)?)(b?)', '^(?:a?a)?(?:ab)?(.*)', '^(\w)(?:\1|b)+', '(?i)(A)\1']) pattern;
--> subject text | pattern text | array text[]
--> "" | "(?<=\\d )(k|kg)" | {}
--> "" | "(\\w+) \\1|b" | {}
--> "" | "(a|ab)(?!a)" | {}
--> "" | "(a|ab)\\1" | {}
--> "" | "^(\\w)(?:\\1|b)+" | {}
--> "" | (?<!a)(b*?)\M | {}
--> "" | (?=(a))(\w) | {}
--> "" | (?i)(A)\1 | {}
--> "" | (a)?b\1 | {}
--> "" | (a*)b\1* | {}
--> "" | (a?(?:ab)?)(b?) | {"{\"\",\"\"}"}
--> "" | \Y.+?\y | {}
--> "" | ^(?:a?a)?(?:ab)?(.*) | {"{\"\"}"}
--> 10 kg | "(?<=\\d )(k|kg)" | {"{kg}"}
--> 10 kg | "(\\w+) \\1|b" | {}
--> 10 kg | "(a|ab)(?!a)" | {}
--> 10 kg | "(a|ab)\\1" | {}
--> 10 kg | "^(\\w)(?:\\1|b)+" | {}
--> 10 kg | (?<!a)(b*?)\M | {"{\"\"}","{\"\"}"}
--> 10 kg | (?=(a))(\w) | {}
--> 10 kg | (?i)(A)\1 | {}
--> 10 kg | (a)?b\1 | {}
--> 10 kg | (a*)b\1* | {}
--> 10 kg | (a?(?:ab)?)(b?) | {"{\"\",\"\"}","{\"\",\"\"}","{\"\",\"\"}","{\"\",\"\"}","{\"\",\"\"}","{\"\",\"\"}"}
--> 10 kg | \Y.+?\y | {"{0}","{g}"}
--> 10 kg | ^(?:a?a)?(?:ab)?(.*) | {"{\"10 kg\"}"}
--> aab abb | "(?<=\\d )(k|kg)" | {}
--> aab abb | "(\\w+) \\1|b" | {"{ab}","{NULL}"}
--> aab abb | "(a|ab)(?!a)" | {"{ab}","{ab}"}
--> aab abb | "(a|ab)\\1" | {"{a}"}
--> and 35 more, with the hash 44e85d510dcb0d7200ad34b0
--> SELECT 65
!SELECT 'a' ~ '(a\1)';
--> ERROR 2201B
!SELECT 'a' ~ '(a)(?=\1)';
--> ERROR 2201B
!SELECT 'a' ~ '\y*';
--> ERROR 2201B
!SELECT 'a' ~ 'a{256}';
--> ERROR 2201B

SELECT unistr('\D83D\DE00'), unistr('a\uD83D\+00DE00\\');
--> unistr text = 😀
--> unistr text = a😀\
--> SELECT 1
!SELECT unistr('\D83Dx\DE00');
--> ERROR 42601
!SELECT unistr('\DE00');
--> ERROR 42601
!SELECT unistr('\+110000');
--> ERROR 22023
-- Texts long enough to be searched a word at a time.
SELECT v, v LIKE '%/cart/%', v ILIKE '%SALE%7', v ILIKE '%éCOLE%', v LIKE '%/c_rt/%_7', upper(v), lower(v), length(v), strpos(v, 'rt/'), replace(v, 'ar', '--'),
  regexp_replace(v, '^https?://([^/]+)/.*$', '\1'), regexp_match(v, '/(cart|carts)/(.*?)(\d+)')
FROM unnest(ARRAY['https://Shop.example.com/cart/Sale/1237', 'http://m.example.org/carts/cart/École/7', 'cart/cart/@[`{/cürt/x7', NULL]) AS v;
--> v text | ?column? boolean | ?column? boolean | ?column? boolean | ?column? boolean | upper text | lower text | length integer | strpos integer | replace text | regexp_replace text | regexp_match text[]
--> NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL
--> cart/cart/@[`{/cürt/x7 | t | f | f | t | CART/CART/@[`{/CÜRT/X7 | cart/cart/@[`{/cürt/x7 | 22 | 3 | c--t/c--t/@[`{/cürt/x7 | cart/cart/@[`{/cürt/x7 | {cart,"@[`{/cürt/x",7}
--> http://m.example.org/carts/cart/École/7 | t | f | t | t | HTTP://M.EXAMPLE.ORG/CARTS/CART/ÉCOLE/7 | http://m.example.org/carts/cart/école/7 | 39 | 30 | http://m.example.org/c--ts/c--t/École/7 | m.example.org | {carts,cart/École/,7}
--> https://Shop.example.com/cart/Sale/1237 | t | t | f | t | HTTPS://SHOP.EXAMPLE.COM/CART/SALE/1237 | https://shop.example.com/cart/sale/1237 | 39 | 28 | https://Shop.example.com/c--t/Sale/1237 | Shop.example.com | {cart,Sale/,1237}
--> SELECT 4
