"""The shop's vocabulary. Customers are random pairs of common given and family names."""

GIVEN_NAMES = (
    "Aiko, Amara, Ana, André, Anna, Ben, Chloé, Daniel, David, Elena, Emma, Fatima, Hana, Ivan, "
    "James, José, Jürgen, Laura, Leo, Lucas, María, Mei, Noah, Omar, Priya, Sara, Søren, Zoë"
)
FAMILY_NAMES = (
    "Ali, Brown, Chen, Costa, de Vries, Dubois, García, Hansen, Jones, Khan, Kim, Lefèvre, López, "
    "Martin, Müller, Nguyen, Novak, O'Brien, Patel, Rossi, Sato, Schmidt, Silva, Smith, Weber"
)

# Country, its share of the customers, its cities.
COUNTRIES = (
    ("United States", 24, ("New York", "Chicago", "Austin", "Seattle")),
    ("Germany", 20, ("Berlin", "München", "Köln", "Hamburg")),
    ("United Kingdom", 14, ("London", "Leeds", "Glasgow")),
    ("France", 12, ("Paris", "Lyon", "Orléans")),
    ("Spain", 8, ("Madrid", "Málaga")),
    ("Brazil", 7, ("São Paulo", "Recife")),
    ("Canada", 6, ("Toronto", "Montréal")),
    ("Japan", 5, ("Tokyo", "Osaka")),
    ("Switzerland", 4, ("Zürich", "Genève")),
)
OTHER_SPELLINGS = {"United States": ("USA", "U.S.A."), "United Kingdom": ("UK",)}

# Prices are whole quarters, which floats hold exactly, so that sums print cleanly.
PRODUCTS = {
    "Kitchen": {
        "Espresso Machine": 349.0,
        "Chef's Knife": 79.5,
        "Cast Iron Skillet": 42.0,
        "Crème Brûlée Torch": 24.5,
        "french press": 29.75,
        "Salt & Pepper Mills": 33.25,
    },
    "Electronics": {
        "Wireless Headphones": 189.0,
        "Mechanical Keyboard": 119.0,
        "USB-C Cable (2m)": 9.5,
        'Monitor 27"': 289.0,
        "Bluetooth Speaker ": 64.5,
        "WEBCAM HD": 54.75,
    },
    "Outdoor": {
        "Two-Person Tent": 229.0,
        "Hiking Backpack 40L": 98.5,
        "Sleeping Bag": 84.0,
        "Steel Water Bottle": 19.5,
        "Head  Torch": 27.25,
    },
    "Home & Garden": {
        "Desk Lamp": 39.5,
        "Wool Blanket": 69.0,
        "Watering Can": 16.75,
        "Ceramic Planter": 22.5,
        "Office Chair": 259.0,
    },
    "Sports": {
        "Yoga Mat": 32.0,
        "Running Shoes": 109.0,
        "Kettlebell 12kg": 44.5,
        "Cycling Helmet": 59.0,
        "jump rope": 11.25,
    },
    "Stationery": {
        "Dotted Notebook A5": 12.5,
        "Fountain Pen": 47.0,
        "Watercolour Set": 26.5,
        "Desk Calendar 2025": 8.75,
    },
    "Groceries": {
        "Café de Olla Blend": 14.5,
        "Jalapeño Hot Sauce": 6.25,
        "Matcha Powder": 21.0,
        "Dark Chocolate 85%": 4.5,
    },
}
NEVER_SOLD = ("Desk Calendar 2025", "Watering Can")

# Carrier, and the most days that it takes.
CARRIERS = {"DHL": 5, "UPS": 6, "FedEx": 4, "Royal Mail": 9}
REFUND_REASONS = ("damaged", "damaged", "wrong item", "late delivery", "changed mind", None)
