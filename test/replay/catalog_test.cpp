#include <algorithm>

#include "singerlake/json/write.hpp"

#include "support/test_lake.hpp"
#include "support/testing.hpp"

namespace singerlake::testing {
namespace {

// Single quotes keep the cases readable.
std::string requoted(std::string text) {
  std::ranges::replace(text, '\'', '"');
  return text;
}

Json parsed(const std::string& text) {
  return Json::parse(requoted(text));
}

// A lake of one stream, "s", and a catalog to edit.
struct CatalogLake : TestLake {
  void add_version(int second, const std::string& properties, const std::string& record,
                   const std::string& keys = "['id']") {
    add(chunk_key("s", second, second),
        {schema_line("s", requoted(properties), requoted(keys)),
         requoted("{'type':'RECORD','stream':'s','record':" + record + ",'time_extracted':'" +
                  to_string(at(second)) + "'}")});
  }

  void run_discovery() { entry = discover()["streams"].items().at(0); }

  Json& metadata(const std::string& breadcrumb) {
    for (Json& item : entry.find("metadata")->items()) {
      if (item["breadcrumb"] == parsed(breadcrumb)) return *item.find("metadata");
    }
    auto& list = entry.find("metadata")->items();
    return *list.emplace_back(parsed("{'breadcrumb':" + breadcrumb + ",'metadata':{}}"))
                .find("metadata");
  }
  void deselect(const std::string& breadcrumb) {
    metadata(breadcrumb).set("selected", parsed("false"));
  }
  Json& listed_properties() { return *entry.find("schema")->find("properties"); }

  void run() {
    options.use_catalog(catalog_from(Json::object({{"streams", Json::array({entry})}})));
    result = replay();
    REQUIRE(result.error_text() == "no error");
  }
  Json sent_schema() const { return Json::parse(result.lines("SCHEMA").at(0)); }
  Json sent_properties() const { return sent_schema()["schema"]["properties"]; }
  std::string last_record() const {
    const std::string line = result.lines("RECORD").back();
    const std::size_t start = line.find(R"("record":)") + 9;
    return line.substr(start, line.rfind(R"(,"time_extracted")") - start);
  }

  Json entry;
  Replayed result;
};

}  // namespace

TEST_CASE("discovery gives each stream's merged schema and newest key", "[replay]") {
  CatalogLake lake;
  lake.add_version(1, "{'id':{'type':'integer','selected':false}}", "{}");
  lake.add_version(2, "{'id':{'type':'number'},'o':{'properties':{'a':{}}}}", "{}", "['id','o']");
  lake.options.scope.window.end = at(2);
  lake.run_discovery();
  CHECK(lake.listed_properties()["id"] == parsed("{'type':'number'}"));
  CHECK(lake.entry["key_properties"] == parsed("['id','o']"));
  CHECK(lake.metadata("[]")["table-key-properties"] == parsed("['id','o']"));
  CHECK(lake.metadata("[]")["selected-by-default"].is_true());
  CHECK(lake.metadata("[]")["inclusion"].text() == "available");
  CHECK(lake.metadata("['properties','id']")["inclusion"].text() == "automatic");
  CHECK(lake.metadata("['properties','o','properties','a']")["inclusion"].text() == "available");
}

TEST_CASE("an untouched catalog changes no byte, even after Python has saved it", "[replay]") {
  CatalogLake lake;
  lake.add_version(1, "{'id': {'multipleOf': 0.00000001}, 'o': {'anyOf':[{'type':'null'}]}}",
                   "{ 'id': 1.10 }");
  const std::string plain = lake.replay().output;
  lake.run_discovery();
  lake.listed_properties().set("id", parsed("{'multipleOf':1e-08}"));
  lake.run();
  CHECK(lake.result.output == plain);
  CHECK(lake.result.log.empty());
}

TEST_CASE("a stream is selected in any of the usual spellings", "[replay]") {
  CatalogLake lake;
  lake.add_version(1, "{}", "{'id':1}");
  const auto with_metadata = [](const std::string& values) {
    return "'metadata':[{'breadcrumb':[],'metadata':{" + values + "}}]";
  };
  const std::vector<std::pair<std::string, bool>> cases{
      {with_metadata("'selected':true"), true},
      {with_metadata("'selected':'true'"), true},
      {with_metadata("'selected':'false','selected-by-default':true"), false},
      {with_metadata("'selected-by-default':true"), true},
      {with_metadata("'inclusion':'automatic'"), false},
      {"'schema':{'selected':true}", true},
      {"'selected':true," + with_metadata("'selected':false"), false},
  };
  for (const auto& [members, selected] : cases) {
    CAPTURE(members);
    lake.entry = parsed("{'tap_stream_id':'s'," + members + "}");
    lake.run();
    CHECK(lake.result.outline() == (selected ? "S 1" : ""));
    CHECK(lake.store.opened.empty() != selected);
  }
  CHECK_HOLDS(lake.result.log, "no stream is selected");
  CHECK_HOLDS(error_of([] { catalog_from(parsed("{'streams':[{'stream':'s','selected':1}]}")); }),
              "stream 's': selected must be true or false");
}

TEST_CASE("properties are selected at any depth, and values keep their bytes", "[replay]") {
  CatalogLake lake;
  lake.add_version(
      1,
      "{'id':{},'a':{},'b':{},'c':{},'gone':{'properties':{'in':{}}},"
      "'properties':{'properties':{'items':{},'x':{}},'required':['items','x']},"
      "'list':{'items':{'properties':{'x':{},'y':{}}}},'free':{'type':'object'}}",
      R"({ 'b' : 1.10 , 'id':1E+400,'\u0061':'}\\','c':0,'gone':{'in':1},)"
      R"('properties':{'items':[{'x':1}],'x':NaN},'list':[ {'x':1,'y':2} , null,{}],'free':{'z': 1}})");
  lake.run_discovery();
  for (const char* breadcrumb :
       {"['properties','id']", "['properties','a']", "['properties','gone']",
        "['properties','properties','properties','items']",
        "['properties','list','items','properties','x']"}) {
    lake.deselect(breadcrumb);
  }
  lake.metadata("['properties','id']").erase("inclusion");
  lake.metadata("['properties','gone','properties','in']").set("inclusion", parsed("'automatic'"));
  lake.metadata("['properties','b']") = parsed("{'inclusion':'automatic','selected':false}");
  lake.metadata("['properties','c']") = parsed("{'inclusion':'unsupported','selected':true}");
  lake.run();

  CHECK(lake.last_record() == requoted("{'b' : 1.10,'id':1E+400,'properties':{'x':NaN},"
                                       "'list':[{'y':2},null,{}],'free':{'z': 1}}"));
  CHECK(lake.sent_properties() ==
        parsed("{'id':{},'b':{},'properties':{'properties':{'x':{}},'required':['x']},"
               "'list':{'items':{'properties':{'y':{}}}},'free':{'type':'object'}}"));
}

TEST_CASE("a stale catalog is one more version, and lets new things through", "[replay]") {
  CatalogLake lake;
  lake.add_version(1, "{'id':{'type':'integer'},'old':{'type':'string'}}", "{'id':1}");
  lake.run_discovery();
  lake.add_version(2, "{'id':{'type':'number'},'new':{'type':'string'}}", "{'id':2,'new':'n'}",
                   "['new']");
  lake.add_chunk("unlisted", {3});
  lake.options.scope.window.start = at(2);
  lake.run();
  CHECK(lake.sent_properties() == parsed("{'id':{'type':'number'},'old':{'type':['string','null']},"
                                         "'new':{'type':['null','string']}}"));
  CHECK(lake.sent_schema()["key_properties"] == parsed("['new']"));
  CHECK(lake.last_record() == requoted("{'id':2,'new':'n'}"));
  CHECK(lake.result.outline() == "S 2");
  CHECK_HOLDS(lake.result.log, "widens 'id' from integer to number");
  CHECK_HOLDS(lake.result.log, "not replayed: unlisted");
}

TEST_CASE("an edit that fails to keep a property back is warned of", "[replay]") {
  CatalogLake lake;
  lake.add_version(1, "{'id':{},'ssn':{}}", "{'id':1,'ssn':2}");
  lake.run_discovery();
  lake.deselect("['properties','SSN']");
  lake.listed_properties().erase("ssn");
  lake.run();
  CHECK(lake.last_record() == requoted("{'id':1,'ssn':2}"));
  CHECK_HOLDS(lake.result.log, "no property 'SSN' to deselect");
  CHECK_HOLDS(lake.result.log, "sends 'ssn', though");
}

TEST_CASE("a mistyped breadcrumb is warned of, though the first schema is empty", "[replay]") {
  CatalogLake lake;
  lake.options.transform.schema_mode = SchemaMode::as_written;
  lake.add_version(1, "{}", "{'id':1}");
  lake.add_version(2, "{'id':{},'ssn':{}}", "{'id':1,'ssn':2}");
  lake.run_discovery();
  lake.deselect("['properties','SSN']");
  lake.run();
  CHECK_HOLDS(lake.result.log, "no property 'SSN' to deselect");
}

TEST_CASE("once anything is deselected, a new property is held back", "[replay]") {
  CatalogLake lake;
  lake.add_version(1, "{'id':{},'email':{},'o':{'properties':{'a':{}}}}", "{'id':1}");
  lake.run_discovery();
  lake.deselect("['properties','email']");
  lake.add_version(2, "{'id':{},'ssn':{},'o':{'properties':{'a':{},'pin':{}}}}",
                   "{'id':2,'ssn':1,'undeclared':1,'o':{'pin':1,'a':1}}");
  for (const SchemaMode mode : {SchemaMode::merged, SchemaMode::as_written}) {
    lake.options.transform.schema_mode = mode;
    lake.run();
    CHECK(lake.last_record() == requoted("{'id':2,'o':{'a':1}}"));
    CHECK(lake.result.outline() == "S 1 2");
    CHECK(lake.sent_properties() == parsed("{'id':{},'o':{'properties':{'a':{}}}}"));
    CHECK_HOLDS(lake.result.log, "ssn");
    CHECK_HOLDS(lake.result.log, "o.pin");
  }
}

TEST_CASE("holding back reaches into anyOf, and works from metadata alone", "[replay]") {
  CatalogLake lake;
  const auto properties = [](const std::string& more) {
    return "{'id':{},'pw':{},'o':{'anyOf':[{'type':'object','properties':{'a':{}" + more +
           "}},{'type':'null'}]}}";
  };
  lake.add_version(1, properties(""), "{'id':1}");
  lake.run_discovery();
  lake.add_version(2, properties(",'ssn':{}"), "{'id':2,'pw':1,'o':{'a':1,'ssn':1}}");
  lake.deselect("['properties','pw']");
  lake.run();
  CHECK(lake.last_record() == requoted("{'id':2,'o':{'a':1}}"));

  lake.entry = parsed("{'stream':'s','selected':true,'metadata':[]}");
  lake.deselect("['properties','pw']");
  lake.run();
  CHECK(lake.last_record() == requoted("{'id':2,'o':{'a':1,'ssn':1}}"));
  lake.metadata("['properties','id']").set("selected", parsed("true"));
  lake.run();
  CHECK(lake.last_record() == requoted("{'id':2}"));
}

TEST_CASE("harmless edits raise no warning, and an edited array still grows", "[replay]") {
  CatalogLake lake;
  const std::string stored =
      "{'id':{'type':['string','null']},'l':{'items':{'properties':{'a':{'type':'integer'}";
  lake.add_version(1, stored + "}}}}", "{}");
  lake.add(chunk_key("public_b", 1, 1), {schema_line("public-b")});
  const Json discovered = lake.discover();
  Json other = discovered["streams"].items().at(0);
  other.set("selected", parsed("false"));
  lake.entry = discovered["streams"].items().at(1);
  lake.add_version(2, stored + ",'b':{}}}}}", "{}");
  lake.listed_properties().set(
      "id", parsed("{'anyOf':[{'type':'string'},{'type':'null'}],'x-sql-datatype':'uuid'}"));
  lake.listed_properties().set("l", parsed("{'items':{'properties':{'a':{'type':'number'}}}}"));
  lake.options.use_catalog(
      catalog_from(Json::object({{"streams", Json::array({other, lake.entry})}})));
  lake.result = lake.replay();
  CHECK(lake.sent_properties()["l"] ==
        parsed("{'items':{'properties':{'a':{'type':'number'},'b':{}}}}"));
  CHECK(lake.result.log.empty());
}

TEST_CASE("what the user edited wins, with a warning where the lake does not fit", "[replay]") {
  CatalogLake lake;
  const std::string stored =
      "{'id':{'type':'integer'},'n':{'type':'number'},'o':{'type':'object','properties':{'a':{'"
      "type':'integer'}";
  lake.add_version(1, stored + "}}}", "{'id':1,'n':2}");
  lake.run_discovery();
  lake.add_version(2, stored + ",'b':{}}}}", "{'id':2,'n':2}");
  lake.listed_properties().find("o")->find("properties")->set("a", parsed("{'type':'number'}"));
  lake.run();
  CHECK(lake.sent_properties()["o"]["properties"] == parsed("{'a':{'type':'number'},'b':{}}"));
  CHECK(lake.result.log.empty());

  lake.listed_properties().set("n", parsed("{'type':'integer'}"));
  lake.metadata("[]").set("table-key-properties", parsed("['n']"));
  lake.deselect("['properties','n']");
  lake.run();
  CHECK(lake.sent_properties()["n"] == parsed("{'type':'integer'}"));
  CHECK(lake.sent_schema()["key_properties"] == parsed("['n']"));
  CHECK(lake.last_record() == requoted("{'id':2,'n':2}"));
  CHECK_HOLDS(lake.result.log, "may not fit them: n\n");

  lake.options.transform.schema_mode = SchemaMode::as_written;
  lake.run();
  CHECK(lake.sent_schema()["key_properties"] == parsed("['id']"));
}

TEST_CASE("FULL_TABLE ignores the bookmark", "[replay]") {
  CatalogLake lake;
  lake.add_chunk("s", {1});
  lake.sync();
  lake.run_discovery();
  lake.run();
  CHECK(lake.result.outline() == "S");
  lake.metadata("[]").set("replication-method", parsed("'FULL_TABLE'"));
  lake.run();
  CHECK(lake.result.outline() == "S 1");
}

TEST_CASE("record metadata is added to schema and records, in place of any that was there",
          "[replay]") {
  CatalogLake lake;
  lake.add_version(1, "{'id':{}}", "{'_sdc_source_lineno':7,'id':1.10}");
  lake.options.transform.add_record_metadata = true;
  lake.result = lake.replay();
  CHECK(lake.last_record() ==
        requoted("{'id':1.10,'_sdc_source_file':'s/s-20240301T000001Z-20240301T000001Z.singer',"
                 "'_sdc_stored_at':'2023-11-14T22:13:20Z','_sdc_source_lineno':2}"));
  CHECK(lake.sent_properties().members().size() == 4);
  lake.run_discovery();
  CHECK(lake.listed_properties() == lake.sent_properties());
}

}  // namespace singerlake::testing
