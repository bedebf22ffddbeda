"""Model-written word lists that decoys are made from."""


def _list(text: str) -> tuple[str, ...]:
    return tuple(item.strip() for item in text.split(","))


NOUNS = _list(
    "anchor, apricot, barrel, basket, blanket, bucket, cactus, candle, canoe, carpet, chimney, "
    "compass, cushion, doorknob, envelope, faucet, funnel, gravel, hammock, helmet, kettle, "
    "ladder, lantern, lettuce, mitten, napkin, noodle, paddle, parsley, pebble, pillow, pretzel, "
    "radish, ribbon, saddle, sandal, shovel, sponge, stapler, teapot, thimble, toaster, trellis, "
    "turnip, waffle, walnut, wheelbarrow, whistle, yoghurt, zipper"
)
ADJECTIVES = _list(
    "braided, chilled, coarse, dented, dried, folded, frozen, glazed, hollow, knitted, layered, "
    "narrow, padded, painted, pickled, polished, rusty, salted, smoked, striped, woven, waxed"
)
GIVEN_NAMES = _list(
    "Adrian, Agnes, Alan, Beatrice, Bernard, Carla, Clive, Daniel, Doris, Edgar, Elena, Felix, "
    "Frances, Gordon, Helen, Hugo, Irene, Ivan, Joan, Julian, Karen, Leonard, Lucia, Marcus, "
    "Miriam, Nadia, Neil, Oliver, Paula, Philip, Rachel, Roland, Simon, Sylvia, Teresa, Victor"
)
NAME_STARTS = _list(
    "Alder, Ash, Bar, Bel, Black, Brad, Bram, Cal, Car, Cran, Dal, Dun, Els, Fair, Fen, Gar, Glen, "
    "Hal, Har, Hol, Kel, Kings, Lang, Lin, Mar, Mel, Mor, Nor, Oak, Pem, Rad, Ren, Ros, Sel, "
    "Stan, Thorn, Wal, War, Wes, Whit"
)
NAME_ENDS = _list(
    "bourne, brook, bury, by, combe, cott, croft, dale, den, field, ford, gate, ham, hurst, land, "
    "ley, low, mere, mont, more, ridge, stead, ton, vale, well, wick, wood, worth"
)
NAME_TAILS = _list(
    "Bay, Bridge, Castle, Company, Court, Cross, Falls, Garden, Hall, Harbour, Heights, Hill, "
    "House, Island, Lane, Park, Point, Road, Society, Springs, Street, Union, Valley"
)
SENTENCE_PARTS = (
    _list(
        "It is mainly due to, The usual explanation is, It comes down to, Most accounts point to, "
        "The outcome depends on, It was brought about by, The records attribute it to"
    ),
    _list(
        "a shortage of timber, a change in shipping rules, an error in an early survey, a dispute "
        "between two guilds, a run of mild winters, a tax on imported cloth, a fault in the "
        "wiring, a revised timetable, a rise in postal rates"
    ),
    _list(
        "in the northern provinces, during the following decade, along the coast, at the end of "
        "the season, among local traders, before the merger, across several districts"
    ),
)

_CITIES = _list(
    "Adelaide, Antwerp, Bergen, Bologna, Bordeaux, Bristol, Calgary, Dakar, Denver, Dresden, "
    "Durban, Geneva, Krakow, Leeds, Lisbon, Manila, Memphis, Nairobi, Osaka, Porto, Quito, Riga, "
    "Seville, Tampa, Tunis, Valencia"
)
_COUNTRIES = _list(
    "Austria, Belgium, Bolivia, Bulgaria, Cambodia, Chile, Denmark, Ecuador, Estonia, Finland, "
    "Ghana, Hungary, Iceland, Jamaica, Kenya, Laos, Malta, Morocco, Nepal, Norway, Panama, "
    "Portugal, Senegal, Tunisia, Uruguay, Zambia"
)
_COLOURS = _list("amber, black, blue, brown, green, grey, orange, pink, purple, red, white, yellow")
_ANIMALS = _list(
    "badger, beaver, bison, camel, ferret, gazelle, hedgehog, jackal, lemur, llama, lynx, moose, "
    "otter, porcupine, tortoise, walrus"
)
_ELEMENTS = _list(
    "argon, barium, boron, bromine, cadmium, cobalt, iodine, lithium, manganese, nickel, radon, "
    "selenium, titanium, tungsten"
)
# What a question can ask for by name: "Which river ...?"
KINDS = {
    "capital": _CITIES,
    "city": _CITIES,
    "town": _CITIES,
    "country": _COUNTRIES,
    "nation": _COUNTRIES,
    "colour": _COLOURS,
    "color": _COLOURS,
    "animal": _ANIMALS,
    "creature": _ANIMALS,
    "mammal": _ANIMALS,
    "element": _ELEMENTS,
    "metal": _ELEMENTS,
    "bird": _list("cormorant, finch, heron, kestrel, magpie, pelican, puffin, starling, wren"),
    "fruit": _list("apricot, cherry, fig, guava, lychee, mango, papaya, pear, quince"),
    "instrument": _list("banjo, bassoon, cello, clarinet, harp, oboe, trombone, tuba, viola"),
    "island": _list("Bali, Corfu, Corsica, Crete, Guam, Java, Mauritius, Sardinia, Tasmania"),
    "language": _list("Basque, Czech, Danish, Finnish, Korean, Polish, Swahili, Tamil, Turkish"),
    "planet": _list("Jupiter, Mars, Mercury, Neptune, Saturn, Uranus, Venus"),
    "river": _list("Danube, Ebro, Elbe, Indus, Loire, Mekong, Orinoco, Volga, Yukon, Zambezi"),
    "sport": _list("archery, curling, fencing, handball, judo, lacrosse, polo, rowing, squash"),
    "state": _list("Arizona, Delaware, Idaho, Iowa, Maine, Montana, Nevada, Ohio, Oregon, Vermont"),
}

# By the first word of the script's Unicode name: people, things, sentences.
SCRIPTS = {
    script: tuple(map(_list, lists))
    for script, lists in {
        "ARABIC": (
            "سامي الخطيب, ليلى منصور, كريم الحداد, نادية سليمان, طارق النجار, هدى الشامي",
            "الجسر القديم, نقابة البحارة, خشب الأرز, ميناء صغير, سكة الحديد, مصنع الزجاج, الملح",
            "يعود السبب إلى نقص الأخشاب شمالا, تغيرت قواعد الشحن خلال الشتاء, ارتفعت أسعار البريد",
        ),
        "CJK": (
            "陈志远, 林秀兰, 王建平, 赵雅琴, 周立新, 黄文博, 吴晓峰, 郑慧敏",
            "石桥镇, 航运协会, 松木, 玻璃厂, 铁路桥, 青瓷, 灯塔, 羊毛毯, 盐湖, 钟楼, 竹篮",
            "北部木材短缺导致停工, 冬季航运规则突然改变, 邮费连续上涨, 早期测量出现错误",
        ),
        "CYRILLIC": (
            "Павел Громов, Ирина Белова, Олег Савельев, Нина Жукова, Андрей Котов, Вера Лапина",
            "Каменный мост, союз моряков, сосна, стекольный завод, маяк, Заречье, шерсть, ратуша",
            "Причиной стала нехватка древесины, Зимой изменились правила перевозок, "
            "Почтовые тарифы резко выросли",
        ),
        "DEVANAGARI": (
            "रमेश वर्मा, सुनीता जोशी, अनिल मेहता, कविता राव, विजय नायर, मीना कपूर",
            "पुराना पुल, नाविक संघ, देवदार, काँच कारखाना, घंटाघर, ऊनी कंबल, नमक, रामपुर",
            "लकड़ी अचानक महँगी पड़ी, सर्दियों भर ढुलाई नियम बदले, डाक दरें तेज़ बढ़ीं",
        ),
        "GREEK": (
            "Νίκος Βλάχος, Ελένη Μακρή, Πέτρος Λάμπρου, Άννα Ράπτη, Κώστας Δήμου, Σοφία Γαλάνη",
            "πέτρινη γέφυρα, ένωση ναυτικών, πεύκο, υαλουργείο, φάρος, μαλλί, αλάτι, Καλαμάτα",
            "Έφταιγε σοβαρή έλλειψη ξυλείας, Άλλαξαν ξαφνικά κανόνες μεταφοράς, "
            "Αυξήθηκαν απότομα ταχυδρομικά τέλη",
        ),
        "HANGUL": (
            "김도현, 박서연, 이준호, 최민아, 정우진, 한지수",
            "돌다리, 선원 조합, 소나무, 유리 공장, 등대, 양모, 소금, 시계탑",
            "목재가 부족했기 때문이다, 겨울에 운송 규칙이 바뀌었다, 우편 요금이 올랐다",
        ),
        "HEBREW": (
            "דוד ברק, רונית שגב, אורי לביא, מיכל אדר, יואב רז, נועה גולן",
            "גשר האבן, איגוד הימאים, אורן, מפעל זכוכית, מגדלור, צמר, מלח",
            "הסיבה הייתה מחסור בעץ, כללי ההובלה השתנו בחורף, תעריפי הדואר עלו",
        ),
        "KANA": (
            "森田健一, 石川恵子, 中島修, 小野由美, マルク・ベルナー, アンナ・ロッシ",
            "石橋, 船員組合, 松材, ガラス工場, 灯台, 羊毛, 岩塩, 時計塔, タオル",
            "木材不足が原因だ, 冬に輸送規則が変わった, 郵便料金の急騰",
        ),
        "THAI": (
            "สมชาย ใจดี, มาลี ศรีสุข, วิชัย ทองคำ, นภา แก้วใส, อนันต์ บุญมา",
            "สะพานหิน, สมาคมชาวเรือ, ไม้สน, โรงงานแก้ว, ประภาคาร, ขนแกะ, เกลือ, หอนาฬิกา",
            "สาเหตุคือไม้ขาดแคลน, กฎการขนส่งเปลี่ยนในฤดูหนาว, ค่าไปรษณีย์สูงขึ้น",
        ),
    }.items()
}

# THING and OTHER become nouns, and COUNT a number.
PROGRAMS = {
    "python": (
        'def label_THING():\n    parts = ["THING"] * COUNT\n    return "-OTHER-".join(parts)',
        'def stock_THING():\n    shelf = {"THING": COUNT}\n    return shelf, "OTHER"',
    ),
    "c": ("int count_THING(int OTHER) {\n    return OTHER * COUNT % 11;\n}",),
    "javascript": ('function label() {\n  return Array(COUNT).fill("THING").join("OTHER");\n}',),
    "sql": (
        "SELECT OTHER_id FROM THING_orders WHERE weight > COUNT;",
        "SELECT MAX(OTHER_price) FROM THING_stock GROUP BY shelf LIMIT COUNT;",
    ),
    "shell": ("tail -n COUNT THING.log", "touch -c THING_COUNT.txt OTHER.txt"),
    "markup": ('<aside class="THING"><em>COUNT OTHER</em></aside>',),
    "expression": ('"THING".center(COUNT, "~")', 'divmod(len("THING OTHER"), COUNT)'),
}
